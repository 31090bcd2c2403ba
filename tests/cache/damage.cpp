// Damage is never served, and is mended.
#include "base/files.hpp"
#include "sandbox.hpp"

using namespace test;

namespace {

constexpr int kEntries = 8;
constexpr std::size_t kPage = 4096;

void fill(const core::Store& store) {
  for (int number = 0; number < kEntries; ++number) store.put(Fake{number}.entry());
}

int hits(core::Cache& cache) {
  int count = 0;
  for (int number = 0; number < kEntries; ++number) count += Fake{number}.hits(cache) ? 1 : 0;
  return count;
}

// Damage may come to light only in a later run, and the reset then costs the entries that were sound.
bool heals(const Sandbox& box, Overrides overrides = {}) {
  overrides["KILN_LOG"] = "off";
  for (int run = 0; run < 3; ++run) {
    if (hits(*box.open(overrides)) == kEntries) return true;
  }
  return false;
}

// Aims more often than chance at headers and at the ends of pages, where the structure and the small rows are.
std::string corrupt(std::string bytes, unsigned seed) {
  std::mt19937 engine(seed);
  const auto page = [&] { return engine() % (bytes.size() / kPage) * kPage; };
  const auto noise = [&](std::size_t at, std::size_t count) {
    for (; count > 0 && at < bytes.size(); --count) bytes[at++] ^= static_cast<char>(1 + engine() % 255);
  };
  const std::size_t anywhere = engine() % bytes.size();
  const std::size_t start = page();
  switch (seed / 2 % 8) {
    case 0: bytes[anywhere] ^= static_cast<char>(1 << engine() % 8); break;
    case 1: noise(anywhere, 1 + engine() % 5000); break;
    case 2: noise(anywhere % 100, 1); break;
    case 3: noise(start + anywhere % 32, 1); break;
    case 4: noise((1 + anywhere % 9) * kPage - 1 - engine() % 1000, 1); break;
    case 5: bytes.resize(anywhere); break;
    case 6: bytes.replace(start, kPage, kPage, '\0'); break;
    default: bytes.replace(start, kPage, bytes.substr(page(), kPage));
  }
  return bytes;
}

}  // namespace

TEST_CASE("a cubin that is cut short or has one byte flipped is rebuilt, and the next run hits") {
  const Sandbox box;
  const auto links = [&] {
    const kiln::Runtime runtime = box.runtime();
    precompile(runtime, 90, Operator::expression("x + 1"));
    return builds(runtime);
  };
  links();
  const core::Store store = box.store();
  for (const bool cut : {true, false}) {
    const core::Summary program = store.list().back();
    REQUIRE(program.kind == "program");
    std::string cubin = store.read(program)->payload;
    cut ? cubin.resize(cubin.size() / 2) : void(cubin[cubin.size() / 2] ^= 1);
    store.database.run("UPDATE payloads SET data = ? WHERE id = ?", core::Blob{cubin}, program.id);
    CHECK(occurrences(errors_of([&] { CHECK(links() == Builds{0, 0, 1}); }), "is damaged") == 1);
    CHECK(links() == Builds{0, 0, 0});
  }
}

TEST_CASE("one entry's bytes cannot pass for another's") {
  const Sandbox box;
  fill(box.store());
  box.store().database.run("UPDATE payloads SET (checksum, data) = (SELECT checksum, data FROM payloads WHERE id = 1)");
  CHECK(hits(*box.open({{"KILN_LOG", "off"}})) == 1);
}

TEST_CASE("a file that is no database any more is emptied in place") {
  const Sandbox box;
  fill(box.store());
  fs::create_hard_link(box.cache.store(), box.path / "same file");
  box.write("same file", std::string(20000, 'x'));
  CHECK(occurrences(errors_of([&] { CHECK(hits(*box.open()) == 0); }), "has been emptied") == 1);
  CHECK(errors_of([&] { CHECK(hits(*box.open()) == kEntries); }).empty());
  CHECK(fs::equivalent(box.cache.store(), box.path / "same file"));
}

TEST_CASE("tables that were altered, and rows that block new entries, are still damage") {
  const Sandbox box;
  box.store().database.script(GENERATE("DROP TABLE parts", "ALTER TABLE entries ADD COLUMN extra",
                                       "PRAGMA foreign_keys = OFF; INSERT INTO payloads VALUES(1, '', '', '')"));
  CHECK(heals(box));
}

TEST_CASE("a page number that is out of all range does not pass for a full disk") {
  const Sandbox box;
  fill(box.store());
  box.write("cache/kiln-v1.sqlite", corrupt(core::read_file(box.cache.store()), 1410));
  CHECK(heals(box));
}

TEST_CASE("a header that gives another page size, or forbids writing, is mended") {
  const Sandbox box;
  fill(box.store());
  std::string bytes = core::read_file(box.cache.store());
  const auto [offset, value] = GENERATE(std::pair(16, 0x02), std::pair(16, 0x20), std::pair(18, 3), std::pair(19, 3));
  bytes[offset] = static_cast<char>(value);
  box.write("cache/kiln-v1.sqlite", bytes);
  Fake{kEntries}.hits(*box.open({{"KILN_LOG", "off"}}));
  CHECK(Fake{kEntries}.hits(*box.open()));
  CHECK_NOTHROW(box.store().check_structure());
}

TEST_CASE("1,000 seeded corruptions of the store or a bundle give no wrong result") {
  const Sandbox box;
  fill(box.store());
  fill(core::Store(core::create_bundle(box.path / "bundle")));
  const std::string store = core::read_file(box.cache.store());
  const std::string bundle = core::read_file(box.path / "bundle");
  int noticed = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    fs::remove_all(box.cache.path);
    const bool of_store = seed % 2 == 0;
    box.write(of_store ? "cache/kiln-v1.sqlite" : "bundle", corrupt(of_store ? store : bundle, seed));
    const Overrides layers{{"KILN_CACHE_BUNDLES", of_store ? "" : box.path / "bundle"}};
    const std::string errors = errors_of([&] { noticed += hits(*box.open(layers)) < kEntries ? 1 : 0; });
    CAPTURE(errors);
    REQUIRE(occurrences(errors, "kiln: warning:") <= 1);

    // A header that now names another program or a later format is respected. All else heals.
    if (of_store && (mentions(errors, "some other database") || mentions(errors, "newer than"))) continue;
    REQUIRE(heals(box, layers));
  }
  CHECK(noticed > 500);
}

TEST_CASE("verify finds whatever damage costs a hit, and --repair leaves a sound cache") {
  const Sandbox box;
  fill(box.store());
  const std::string store = core::read_file(box.cache.store());
  for (unsigned seed = 0; seed < 128; seed += 2) {
    CAPTURE(seed);
    fs::remove_all(box.cache.path);
    const std::string damaged = corrupt(store, seed);
    if (damaged.size() < 100 || damaged.compare(60, 12, store, 60, 12) != 0) continue;  // the version and the program
    box.write("cache/kiln-v1.sqlite", damaged);
    const int status = box.kiln({"cache", "verify"}).status;
    if (status == 0) REQUIRE(hits(*box.open()) == kEntries);
    if (status != 0) REQUIRE(status == 1);
    REQUIRE(box.kiln({"cache", "verify", "--repair"}).status == 0);
    REQUIRE(box.kiln({"cache", "verify"}).status == 0);
    REQUIRE(errors_of([&] { hits(*box.open()); }).empty());
  }
}
