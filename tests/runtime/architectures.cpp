// Builds that need no GPU. The tests in tests/cards load and launch every algorithm for every architecture.
#include "support/test.hpp"

using namespace test;

TEST_CASE("kernels link for items that have no address") {
  const Iterator in = Iterator::counting(0);
  const Iterator out = Iterator::discard();
  const kiln::Runtime runtime;
  const kiln::Executor on = for_arch(runtime, 90);
  CHECK_NOTHROW(on.precompile("unique", in, out, out, 0, KILN_EQUAL_TO, in, out));
  CHECK_NOTHROW(on.precompile("reduce_by_key", in, in, out, out, out, 0, KILN_PLUS, KILN_EQUAL_TO));
  CHECK_NOTHROW(on.precompile("segmented_reduce", in, out, 0, in, in, KILN_PLUS));
}

TEST_CASE("an architecture that is too old is refused") {
  const int* const data = nullptr;
  expect_error(KILN_ERROR_UNSUPPORTED, {"sm_70", "sm_75"},
               [&] { for_arch(kiln::Runtime(), 70).precompile("reduce", data, data, 0, KILN_PLUS); });
}
