// Read-only bundles under the cache.
#include <sys/stat.h>

#include "base/files.hpp"
#include "sandbox.hpp"

using namespace test;

namespace {

std::string bundle_of(const Sandbox& box, const char* name, const std::vector<core::Entry>& entries) {
  const core::Store store(core::create_bundle(box.path / name));
  for (const core::Entry& entry : entries) store.put(entry);
  return box.path / name;
}

}  // namespace

TEST_CASE("bundles are read in turn and never written, and a hit in one creates no cache") {
  const Sandbox box;
  const std::string first = bundle_of(box, "a?mode=rw#%41", {Fake{1}.entry()});
  const Overrides layers{{"KILN_CACHE_BUNDLES", first + ":" + bundle_of(box, "b", {Fake{2}.entry()})}};
  const std::string before = core::read_file(first);
  CHECK(Fake{1}.hits(*box.open(layers)));
  CHECK(Fake{2}.hits(*box.open(layers)));
  CHECK_FALSE(fs::exists(box.cache.path));
  CHECK_FALSE(Fake{3}.hits(*box.open(layers)));
  CHECK(box.store().count() == 1);
  CHECK((core::read_file(first) == before));
}

TEST_CASE("another toolchain's program is taken from a bundle, but not its units, nor from the cache") {
  const Sandbox box;
  const Fake unit{2, core::Key::Kind::kernel};
  box.store().put(Fake{3}.entry("other"));
  const auto cache =
      box.open({{"KILN_CACHE_BUNDLES", bundle_of(box, "b", {Fake{1}.entry("other"), unit.entry("other")})}});
  CHECK(Fake{1}.hits(*cache));
  CHECK_FALSE(unit.hits(*cache));
  CHECK_FALSE(Fake{3}.hits(*cache));
}

TEST_CASE("a bundle that cannot be used costs one warning, which names it") {
  const Sandbox box;
  box.store().put(Fake{0}.entry());
  const std::string exposed = bundle_of(box, "exposed", {Fake{1}.entry()});
  chmod(exposed.c_str(), 0666);
  const std::string good = bundle_of(box, "good", {Fake{2}.entry()});
  const std::vector<std::string> unusable{box.path / "missing",   box.write("text", std::string(200, 'x')),
                                          box.write("empty", ""), box.path,
                                          box.cache.store(),      exposed};
  const std::string errors = errors_of([&] {
    const auto cache = box.open({{"KILN_CACHE_BUNDLES", fmt::format("{}:{}", fmt::join(unusable, ":"), good)}});
    CHECK_FALSE(Fake{1}.hits(*cache));
    CHECK(Fake{2}.hits(*cache));
  });
  for (const std::string& file : unusable) CHECK(occurrences(errors, "the bundle " + file + ":") == 1);
}

TEST_CASE("a bundle's program that does not load here is compiled instead") {
  const Sandbox maker;
  const Operator op = Operator::expression("x + 1");
  apply(maker.runtime().host(), op, 0);
  core::Entry entry = *maker.store().read(maker.store().list().at(0));
  entry.toolchain = "a compiler for a newer system";
  entry.payload = "not a shared object";

  const Sandbox box;
  const Overrides layers{{"KILN_CACHE_BUNDLES", bundle_of(box, "b", {entry})}};
  CHECK(mentions(errors_of([&] { CHECK(apply(box.runtime(layers).host(), op, 1) == 2); }), "does not load here"));
  CHECK(errors_of([&] { CHECK(apply(box.runtime(layers).host(), op, 1) == 2); }).empty());
}

TEST_CASE("a run on the host becomes a bundle for several GPUs, which serves a machine with no toolchain") {
  const Sandbox maker;
  const Operator op = Operator::expression("3 * x");
  apply(maker.runtime().host(), op, 0);
  REQUIRE(maker.kiln({"warm", "--only", "recorded", "--arch", "sm_75,sm_90", "--arch", "120"}).status == 0);
  REQUIRE(maker.kiln({"cache", "export", "--kind", "program", "app.kiln"}).out == "Exported 4 entries.\n");

  const Sandbox box;
  const kiln::Runtime runtime = box.runtime({{"KILN_CACHE_BUNDLES", maker.path / "app.kiln"},
                                             {"KILN_CUDA_ROOT", box.path},
                                             {"KILN_CXX", "no-such-compiler"}});
  CHECK(apply(runtime.host(), op, 5) == 15);
  for (const int arch : {75, 90, 120}) precompile(runtime, arch, op);
  CHECK(runtime.counters().cache_hits == 4);
  expect_error(KILN_ERROR_TOOLCHAIN, {"not in the cache", "KILN_CUDA_ROOT"}, [&] { precompile(runtime, 80, op); });
}
