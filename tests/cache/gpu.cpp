// What only a driver can show.
#include "sandbox.hpp"

using namespace test;

TEST_CASE("a bundle built with no GPU runs with the driver alone") {
  const Sandbox maker;
  const Operator op = Operator::expression("3 * x");
  apply(maker.runtime().host(), op, 0);
  // The first of the GPU's generation, whose cubins run on the later ones.
  const int arch = std::max(75, kiln::device().arch / 10 * 10);
  REQUIRE(maker.kiln({"warm", "--only", "recorded", "--arch", fmt::format("80,{}", arch)}).status == 0);
  REQUIRE(maker.kiln({"cache", "export", "--kind", "program", "app.kiln"}).status == 0);

  const Sandbox box;
  const kiln::Runtime runtime =
      box.runtime({{"KILN_CACHE_BUNDLES", maker.path / "app.kiln"}, {"KILN_CUDA_ROOT", box.path}});
  CHECK(apply(runtime.cuda(), op, 5) == 15);
  CHECK(runtime.counters().cache_hits == 1);
  expect_error(KILN_ERROR_TOOLCHAIN, {"not in the cache"},
               [&] { apply(runtime.cuda(), Operator::expression("x"), 5); });
}

TEST_CASE("a bundle's cubin that the driver refuses is compiled instead") {
  const Sandbox maker;
  const Operator op = Operator::expression("x + 1");
  precompile(maker.runtime(), 0, op);
  core::Entry entry = *maker.store().read(maker.store().list().back());
  entry.toolchain = "a toolkit for a newer driver";
  entry.payload = "not a cubin";
  core::Store(core::create_bundle(maker.path / "b")).put(entry);

  const Sandbox box;
  const kiln::Runtime runtime = box.runtime({{"KILN_CACHE_BUNDLES", maker.path / "b"}});
  CHECK(mentions(errors_of([&] { CHECK(apply(runtime.cuda(), op, 1) == 2); }), "does not load here"));
}

TEST_CASE("warm with no --arch builds for this GPU") {
  const Sandbox box;
  REQUIRE(box.kiln({"warm", "--algorithm", "probe", "--type", "int32"}).status == 0);
  const kiln::Runtime runtime = box.runtime();
  CHECK(apply(runtime.cuda(), Operator::expression("x + 1"), 1) == 2);
  CHECK(builds(runtime) == Builds{0, 1, 1});
}
