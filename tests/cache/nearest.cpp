// What a machine with no compiler can run from a bundle, and what it says of a call that the bundle lacks.
#include "sandbox.hpp"

using namespace test;

namespace {

const Overrides kNoCompilers{{"KILN_CUDA_ROOT", "/no/toolkit"}, {"KILN_CXX", "no-such-compiler"}};

Iterator column(const int* table, std::int64_t rows, std::int64_t columns) {
  return Iterator::strided(table, {rows}, {columns * 4});
}

}  // namespace

TEST_CASE("a call that was built at one size serves every size, stride and alignment") {
  const Sandbox box;
  std::vector<int> table(1000);
  std::iota(table.begin(), table.end(), 0);
  const auto last = [&](const kiln::Runtime& runtime, std::int64_t rows, std::int64_t columns, int offset) {
    std::vector<int> out(rows + 1, -1);
    const Iterator in = Iterator::reverse(column(table.data() + offset, rows, columns), rows);
    runtime.host().run("probe", in, out.data() + 1, rows, Operator::expression("x + 1"));
    return out[std::min<std::int64_t>(rows, 1)];
  };
  CHECK(last(box.runtime(), 100, 3, 0) == 298);
  const kiln::Runtime bare = box.runtime(kNoCompilers);
  CHECK(last(bare, 1, 3, 1) == 2);
  CHECK(last(bare, 0, 3, 0) == -1);
  CHECK(last(bare, 999, 1, 1) == 1000);
}

TEST_CASE("a call that cannot be compiled says how it differs from the nearest stored one") {
  const Sandbox maker;
  int* const ints = nullptr;
  const float* const floats = nullptr;
  const Operator op = Operator::expression("x + 1");
  const auto doubled = [](const auto& base, const char* text = "2 * x") {
    return Iterator::transform(base, Operator::expression(text));
  };
  maker.runtime().host().precompile("probe", ints, ints, 0, op);
  maker.runtime().host().precompile("probe", doubled(column(ints, 5, 2)), ints, 0, Operator::expression("-x"));
  REQUIRE(maker.kiln({"cache", "export", "app.kiln"}).status == 0);

  const Sandbox box;
  Overrides bundled = kNoCompilers;
  bundled["KILN_CACHE_BUNDLES"] = maker.path / "app.kiln";
  const kiln::Runtime runtime = GENERATE(true, false) ? box.runtime(bundled) : maker.runtime(kNoCompilers);
  const auto expect = [&](const std::vector<std::string>& words, const auto&... args) {
    expect_error(KILN_ERROR_TOOLCHAIN, words, [&] { runtime.host().precompile("probe", args...); });
  };
  expect({"KILN_CXX", "parameter 'in': contiguous float32 here, but contiguous int32 there"}, floats, ints, 0, op);
  expect({"parameter 'in': a strided view of int32 with rank 1 here, but contiguous"}, column(ints, 5, 2), ints, 0, op);
  expect({"parameter 'op': the expression 'x + 2'", "but the expression 'x + 1'"}, ints, ints, 0,
         Operator::expression("x + 2"));
  expect({"parameter 'op': the operator's flags differ"}, ints, ints, 0,
         Operator::expression("x + 1", {.flags = {"-DK"}}));
  expect({"parameter 'offsets': contiguous int32 here, but left out there"}, ints, ints, 0, op, ints);
  expect({"parameter 'in': in the base of its Transform iterator, contiguous int32 here, but a strided view"},
         doubled(Iterator(ints)), ints, 0, Operator::expression("-x"));
  expect({"parameter 'in': in its Transform iterator, the expression '3 * x'"}, doubled(column(ints, 5, 2), "3 * x"),
         ints, 0, Operator::expression("-x"));
  expect_error(KILN_ERROR_TOOLCHAIN, {"built for host-", "not for sm_90", "--arch sm_90"},
               [&] { precompile(runtime, 90, op); });
  expect_error(KILN_ERROR_TOOLCHAIN, {"has any program for transform"},
               [&] { runtime.host().precompile("transform", ints, ints, 0, op); });

  bundled["KILN_PLUGIN_PATH"] = PROBE_2;
  expect_error(KILN_ERROR_TOOLCHAIN, {"another version of the algorithm's plugin"},
               [&] { apply(box.runtime(bundled).host(), op, 0); });
}

TEST_CASE("a bundle that an earlier Kiln made says so") {
  const Sandbox box;
  fs::copy_file(fs::path(FORMAT_1) / "bundle.kiln", box.path / "b");
  fs::permissions(box.path / "b", fs::perms::owner_read);
  Overrides bundled = kNoCompilers;
  bundled["KILN_CACHE_BUNDLES"] = box.path / "b";
  expect_error(KILN_ERROR_TOOLCHAIN, {"another version of Kiln", "kiln warm"},
               [&] { precompile(box.runtime(bundled), 90, Operator::expression("x + 1")); });
}
