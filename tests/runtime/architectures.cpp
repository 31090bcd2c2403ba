// These need no GPU. The conformance tests compile every kernel for every architecture, but for plain numbers only.
#include "support/items.hpp"

using namespace test;

namespace {

// Each algorithm, over one type of item.
void compile_all(const kiln::Executor& on, const Items& items) {
  const kiln::TypedPointer data(items.type, nullptr);
  CAPTURE(on.target.arch, items.size);
  CHECK_NOTHROW(on.precompile("reduce", data, data, 0, Items::compose(), data));
  CHECK_NOTHROW(on.precompile("scan", data, data, 0, Items::compose()));
  const std::int64_t* const numbers = nullptr;
  const kiln::Arg none;
  const Operator less = by_first_byte();
  CHECK_NOTHROW(on.precompile("segmented_reduce", data, data, 0, none, none, Items::compose(), data, 0, 1));
  CHECK_NOTHROW(on.precompile("merge_sort", data, data, 0, less, data, data));
  CHECK_NOTHROW(on.precompile("unique", data, data, numbers, 0, less, data, data));
  CHECK_NOTHROW(on.precompile("reduce_by_key", data, data, data, data, numbers, 0, Items::compose(), less));
  CHECK_NOTHROW(on.precompile("select", data, data, numbers, 0, Operator::expression("x.bytes[0] > 0")));
  CHECK_NOTHROW(on.precompile("transform", data, data, 0, Items::compose(), data));
  CHECK_NOTHROW(on.precompile("for_each", data, 0, Operator::expression("x.bytes[0] += 1")));
}

}  // namespace

TEST_CASE("every kernel links for odd and large items, within the smallest shared memory") {
  for (const Items& items : {Items(3, 1), Items(24, 8), Items(4096, 8)})
    compile_all(for_arch(kiln::Runtime(), 75), items);
}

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
