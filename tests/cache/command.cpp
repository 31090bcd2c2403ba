// The verbs under `kiln cache`.
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "sandbox.hpp"

using namespace test;

namespace {

using nlohmann::json;
using Words = std::vector<std::string>;
using Numbers = std::vector<int>;

// Fake builds 0 to 9, last used 10 days to 1 day ago, on a machine with no toolchain and no plugin of the tests'.
struct Filled : Sandbox {
  Filled() {
    const core::Store filled = store();
    for (int number = 0; number < 10; ++number) filled.put(Fake{number}.entry());
    filled.database.run("UPDATE entries SET used_us = used_us - (11 - id) * 86400000000");
  }

  Ran run(Words words) const {
    words.insert(words.begin(), "cache");
    return kiln(words, {{"KILN_CUDA_ROOT", path}, {"KILN_CXX", "none"}, {"KILN_PLUGIN_PATH", ""}});
  }

  json ask(Words words) const {
    words.emplace_back("--json");
    const Ran ran = run(words);
    INFO(ran.err);
    REQUIRE(ran.status == 0);
    return json::parse(ran.out);
  }

  void refuses(int status, const char* cause, const Words& words) const {
    const Ran ran = run(words);
    CAPTURE(words, ran.err);
    CHECK(ran.status == status);
    CHECK(mentions(ran.err, cause));
    CHECK(ran.out.empty());
  }

  static std::string key(int number) { return Fake{number}.key().hash().hex(); }

  static Numbers numbers(const json& entries) {
    Numbers all;
    for (const json& entry : entries) {
      for (int number = 0; number < 10; ++number) {
        if (entry["key"] == key(number)) all.push_back(number);
      }
    }
    return all;
  }
};

}  // namespace

TEST_CASE("help, version and misuse have the usual exit codes") {
  const Sandbox box;
  CHECK(box.kiln({"--version"}).out == fmt::format("kiln {}\n", kiln_version()));
  const Ran help = box.kiln({"cache", "prune", "--help"});
  CHECK((help.status == 0 && mentions(help.out, "--dry-run")));
  for (const Words& words : std::vector<Words>{{}, {"cache"}, {"cache", "show"}, {"cache", "list", "--bogus"}}) {
    CHECK(box.kiln(words).status == 2);
  }
}

TEST_CASE("a cache that does not exist is empty, and is not created by a look") {
  const Sandbox box;
  CHECK(box.kiln({"cache", "path"}).out == box.cache.path.string() + "\n");
  CHECK(json::parse(box.kiln({"cache", "stats", "--json"}).out)["bytes"] == 0);
  CHECK(box.kiln({"cache", "list", "--json"}).out == "[]\n");
  for (const char* verb : {"verify", "clear"}) CHECK(box.kiln({"cache", verb}).status == 0);
  CHECK(box.kiln({"cache", "prune", "--max-size", "0"}).status == 0);
  CHECK(box.kiln({"cache", "export", "b"}).status == 1);
  CHECK(fs::is_empty(box.path));
}

TEST_CASE_METHOD(Filled, "stats counts entries, bytes, hits, misses and time") {
  for (const int number : {1, 2, 10}) Fake{number}.hits(*open());
  const json stats = ask({"stats"});
  CHECK(stats["entries"] == 11);
  CHECK(stats["bytes"] == fs::file_size(cache.store()));
  CHECK(stats["hits"] == 2);
  CHECK(stats["misses"] == 1);
  CHECK(stats["seconds_saved"] == 0.002);
  CHECK(mentions(run({"stats"}).out, "time saved  2 ms"));
}

TEST_CASE_METHOD(Filled, "list filters and sorts") {
  CHECK(numbers(ask({"list"})) == Numbers{9, 8, 7, 6, 5, 4, 3, 2, 1, 0});
  CHECK(numbers(ask({"list", "--algorithm", "odd", "--reverse", "--limit", "3"})) == Numbers{1, 3, 5});
  CHECK(numbers(ask({"list", "--sort", "size", "--limit", "2"})) == Numbers{4, 8});
  CHECK(numbers(ask({"list", "--older-than", "8.5d", "--algorithm", "even,odd"})) == Numbers{1, 0});
  CHECK(ask({"list", "--kind", "kernel"}).empty());
  CHECK(ask({"list", "--target", "' OR 1 --"}).empty());
  CHECK(occurrences(run({"list"}).out, "sm_90") == 10);
  refuses(2, "negative", {"list", "--limit", "-1"});
}

TEST_CASE_METHOD(Filled, "show takes a prefix, and extracts without clobbering") {
  CHECK(ask({"show", key(3).substr(0, 6)})["parts"][0] == json{{"label", "number"}, {"value", "3"}});
  refuses(1, "no entry", {"show", "%"});
  store().put(Fake{3}.entry("other"));
  refuses(1, "matches 2 entries", {"show", key(3)});
  CHECK(ask({"show", key(3) + "@oth"})["toolchain"] == "other");

  REQUIRE(run({"show", key(1), "--extract", "out"}).status == 0);
  refuses(1, "--force", {"show", key(2), "--extract", "out"});
  CHECK((core::read_file(path / "out") == Fake{1}.bytes()));
  REQUIRE(run({"show", key(2), "--extract", "out", "--force"}).status == 0);
  CHECK((core::read_file(path / "out") == Fake{2}.bytes()));
  refuses(1, "database", {"show", key(2), "--extract", cache.store(), "--force"});
}

TEST_CASE_METHOD(Filled, "show and diff explain real builds") {
  for (const char* definition : {"-DK=1", "-DK=2"})
    precompile(runtime(), 80, Operator::expression("x + K", {.flags = {definition}}));
  const json programs = ask({"list", "--algorithm", "probe", "--kind", "program", "--reverse"});
  const std::string first = programs.at(0)["key"];
  const std::string second = programs.at(1)["key"];

  const json kernels = ask({"show", first})["kernels"];
  REQUIRE(kernels.size() == 1);
  CHECK(kernels[0]["name"] == "probe");
  CHECK(kernels[0]["parameters"] == 4);
  CHECK(kernels[0]["shared_bytes"] == 256 * sizeof(int));
  CHECK((kernels[0]["registers"] >= 4 && kernels[0]["registers"] <= 64));
  CHECK(mentions(run({"show", first}).out, "x + K"));
  CHECK(json::parse(run({"show", first, "--request"}).out)["algorithm"] == "probe");

  const json differences = ask({"diff", first, second})["differences"];
  REQUIRE(differences.size() == 1);
  CHECK(differences[0]["label"] == "operand source");
  const std::string text = run({"diff", first, second}).out;
  CHECK((mentions(text, "- #define K 1") && mentions(text, "+ #define K 2") && !mentions(text, "x + K")));
  CHECK(ask({"diff", first, first})["differences"].empty());
}

TEST_CASE_METHOD(Filled, "verify names damaged entries, and --repair keeps the others") {
  CHECK(ask({"verify"})["sound_entries"] == 10);
  store().database.script("UPDATE payloads SET data = x'00' WHERE id = 2; UPDATE parts SET value = '' WHERE id = 5");
  if (GENERATE(false, true)) store().database.script("DROP TABLE totals");
  const Ran found = run({"verify", "--json"});
  CHECK(found.status == 1);
  CHECK(numbers(json::parse(found.out)["damaged_entries"]) == Numbers{1, 4});
  CHECK(ask({"verify", "--repair"})["repaired"] == true);
  CHECK(ask({"verify"})["sound"] == true);
  CHECK(numbers(ask({"list"})) == Numbers{9, 8, 7, 6, 5, 3, 2, 0});
}

TEST_CASE_METHOD(Filled, "verify finds a missing table that stops it from reading any entry") {
  store().database.script("DROP TABLE parts");
  CHECK(mentions(run({"verify"}).out, "a table is missing"));
  CHECK(ask({"verify", "--repair"})["repaired"] == true);
  CHECK(ask({"verify"})["sound"] == true);
}

TEST_CASE_METHOD(Filled, "prune removes what its dry run said") {
  const auto prune = [&](Words words) {
    words.insert(words.begin(), {"prune", "--dry-run"});
    const std::int64_t before = store().count();
    Numbers foretold = numbers(ask(words)["removed"]);
    CHECK(store().count() == before);
    words.erase(words.begin() + 1);
    CHECK(numbers(ask(words)["removed"]) == foretold);
    CHECK(store().count() == before - std::ssize(foretold));
    return foretold;
  };
  CHECK(prune({"--older-than", "204h"}) == Numbers{0, 1});
  CHECK(prune({"--algorithm", "%"}).empty());
  CHECK(prune({"--max-size", std::to_string(fs::file_size(cache.store()) - 1)}) == Numbers{2});
  CHECK(prune({"--algorithm", "odd"}) == Numbers{3, 5, 7, 9});
  CHECK(prune({"--max-size", "56K"}).front() == 4);
  CHECK(fs::file_size(cache.store()) <= 56 << 10);

  refuses(2, "required", {"prune"});
  refuses(2, "empty", {"prune", "--algorithm", ""});
  refuses(2, "not a size", {"prune", "--max-size", "big"});
  refuses(2, "negative", {"prune", "--older-than=-1d"});
  CHECK(store().count() > 0);
}

TEST_CASE_METHOD(Filled, "clear empties the store and touches nothing else") {
  const std::string neighbour = write("cache/notes.txt", "mine");
  ask({"clear"});
  CHECK(store().count() == 0);
  CHECK(fs::file_size(cache.store()) <= 40 << 10);
  CHECK(core::read_file(neighbour) == "mine");

  fs::remove(cache.store());
  fs::create_symlink(neighbour, cache.store());
  refuses(1, "not a plain file", {"clear"});
  CHECK(core::read_file(neighbour) == "mine");
}

TEST_CASE_METHOD(Filled, "export replaces only a bundle, and only when told to") {
  const char* name = "file:a b'?.kiln";
  CHECK(ask({"export", name, "--algorithm", "odd"})["entries"] == 5);
  refuses(1, "--force", {"export", name});
  CHECK(numbers(ask({"list", "--from", name})) == Numbers{9, 7, 5, 3, 1});
  CHECK(ask({"export", name, "--force"})["entries"] == 10);

  refuses(1, "a cache", {"export", cache.store(), "--force"});
  refuses(1, "only a bundle", {"export", write("notes", "mine"), "--force"});
  refuses(1, "no entries", {"export", name, "--force", "--kind", "blob"});
  refuses(1, "nowhere/b", {"export", "nowhere/b"});
  refuses(1, "never changed", {"verify", "--repair", "--from", name});
  CHECK(store().count() == 10);
  CHECK(core::read_file(path / "notes") == "mine");
  CHECK(ask({"stats", "--from", name})["entries"] == 10);
  CHECK(std::distance(fs::directory_iterator(path), {}) == 3);
}

TEST_CASE_METHOD(Filled, "import adds the sound entries of a bundle or of another cache") {
  ask({"export", "b"});
  const Sandbox other;
  const Ran too_large = other.kiln({"cache", "import", path / "b"}, {{"KILN_CACHE_MAX_SIZE", "50K"}});
  CHECK((too_large.status == 1 && mentions(too_large.err, "KILN_CACHE_MAX_SIZE")));
  CHECK(other.kiln({"cache", "import", path / "b", "--algorithm", "odd"}).out == "Imported 5 entries.\n");

  store().database.run("UPDATE payloads SET data = x'00' WHERE id = 1");
  const Ran partly = other.kiln({"cache", "import", cache.path});
  CHECK((partly.status == 1 && mentions(partly.err, key(0).substr(0, 16))));
  for (int number = 0; number < 10; ++number) CHECK(Fake{number}.hits(*other.open()) == (number > 0));

  refuses(1, "missing", {"import", "missing"});
  refuses(1, "not a database", {"import", write("notes", std::string(200, 'x'))});
}
