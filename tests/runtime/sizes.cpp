// Sizes that lie on the device or follow from the arrays, and the extents that are made of them.
#include "kiln/reduce.hpp"
#include "kiln/select.hpp"
#include "kiln/transform.hpp"
#include "support/test.hpp"

using namespace test;
using kiln::DeviceCount;

TEST_CASE("a count on the device may be of any integer type") {
  const Buffer<int> sum(on(), 1);
  const auto check = [&](auto count) {
    const auto n = upload(std::vector{count});
    kiln::reduce(on(), Iterator::counting(1), sum.data(), DeviceCount{n.data(), 1000}, KILN_PLUS);
    CHECK(sum.read()[0] == int(count) * (int(count) + 1) / 2);
  };
  check(std::uint8_t{200});
  check(std::uint64_t{1000});
}

TEST_CASE("a count on the device is checked with its call") {
  const auto items = upload<int>({1, 2, 3, 4});
  const auto count = upload<int>({3});
  const Buffer<int> out(on(), 4);
  const Iterator in = Iterator(items.data()).bounded(4);
  const auto copy = [&](const DeviceCount& n) { kiln::transform(on(), in, out.data(), n, KILN_IDENTITY); };
  expect_error(KILN_ERROR_ARGUMENT, {"'in'", "4 items", "needs 5"}, [&] { copy({count.data(), 5}); });
  expect_error(KILN_ERROR_ARGUMENT, {"'n'", "negative"}, [&] { copy({count.data(), -2}); });
  expect_error(KILN_ERROR_ARGUMENT, {"'n'", "null"}, [&] { copy({static_cast<int*>(nullptr), 4}); });
  expect_error(KILN_ERROR_TYPE, {"'n'", "float32"}, [&] { copy({reinterpret_cast<float*>(count.data()), 4}); });
  expect_error(KILN_ERROR_OVERLAP, {"'n'", "'out'"}, [&] { copy({out.data() + 3, 4}); });
  expect_error(KILN_ERROR_OVERLAP, {"'n'", "'count_out'", "second one"}, [&] {
    kiln::select(on(), in, out.data(), count.data(), DeviceCount{count.data(), 4}, KILN_IDENTITY);
  });
  const kiln::Plan plan = on().build("transform", in, out.data(), 0, KILN_IDENTITY);
  expect_error(KILN_ERROR_TYPE, {"'n'", "built for an integer", "on the device"}, [&] {
    plan.launch({}, on().stream, in, out.data(), DeviceCount{count.data(), 4}, KILN_IDENTITY);
  });
  if (on_gpu()) return;  // A fault there ends the context, so the Python tests run each in a process of its own.

  expect_error(KILN_ERROR_FAULT, {"'n'", "count 3", "bound of 2"}, [&] { copy({count.data(), 2}); });
  count.write(std::vector{-1});
  expect_error(KILN_ERROR_FAULT, {"'n'", "count -1"}, [&] { copy({count.data(), 4}); });
}

TEST_CASE("a size or a bound follows from the arrays' lengths") {
  const auto items = upload<int>({1, 2, 3, 4, 5, 6});
  const auto out = filled(6, 0);
  const auto first = [](const Buffer<int>& array, int length) { return Iterator(array.data()).bounded(length); };
  const kiln::Arg inferred = kiln_arg_inferred_size();
  launch("transform", first(items, 2), first(out, 6), inferred, KILN_IDENTITY);
  CHECK(out.read() == std::vector{1, 2, 0, 0, 0, 0});
  const auto count = upload<int>({3});
  launch("transform", first(items, 6), first(out, 4), DeviceCount{count.data(), KILN_UNKNOWN_LENGTH}, KILN_IDENTITY);
  CHECK(out.read() == std::vector{1, 2, 3, 0, 0, 0});

  expect_error(KILN_ERROR_TYPE, {"'n'", "no argument has a length"},
               [&] { launch("transform", items.data(), out.data(), inferred, KILN_IDENTITY); });
  expect_error(KILN_ERROR_ARGUMENT, {"'n'", "needs a bound"}, [&] {
    launch("transform", items.data(), out.data(), DeviceCount{count.data(), KILN_UNKNOWN_LENGTH}, KILN_IDENTITY);
  });
  expect_error(KILN_ERROR_ARGUMENT, {"'in' has 2 items and 'in2' has 3"},
               [&] { launch("transform", first(items, 2), out.data(), inferred, KILN_PLUS, first(items, 3)); });
  const kiln::Arg none;
  expect_error(KILN_ERROR_ARGUMENT, {"'in'", "more items than the 4", "'segments'"}, [&] {
    launch("segmented_reduce", first(items, 6), first(out, 2), inferred, none, none, KILN_PLUS, none, 2);
  });
}
