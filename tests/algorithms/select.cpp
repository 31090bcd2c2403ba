#include "kiln/select.hpp"

#include "support/runs.hpp"

using namespace test;

TEST_CASE("select keeps order, for every item size, count and density, in place too") {
  for (const Items& items : item_shapes()) {
    for (const unsigned limit : {0U, 1U, 66U, 255U}) {
      const std::vector<std::int64_t> counts = some_counts(items, limit);
      const Bytes input = items.random(counts.back());
      const auto op = Operator::expression("x.bytes[0] <= state + 16", {.state = limit});
      const Buffer<std::int64_t> count(on(), 1);
      for (const std::int64_t n : counts) {
        Bytes expected(input.data(), input.data() + n * items.size);
        const auto data = upload(expected);
        std::int64_t kept = 0;
        for (std::int64_t i = 0; i < n; ++i) {
          if (input[i * items.size] <= limit + 16)
            std::copy_n(&input[i * items.size], items.size, &expected[kept++ * items.size]);
        }
        launch("select", items.at(data), items.at(data), count.data(), n, op);
        CAPTURE(items.size, limit, n);
        REQUIRE(count.read()[0] == kept);
        REQUIRE(first_difference(data.read(), expected) == -1);
      }
    }
  }
}

TEST_CASE("select reads and writes through iterators") {
  constexpr int kCount = 100000;
  const auto out = filled(kCount, -1.0);
  const Buffer<int> count(on(), 1);
  kiln::select(on(), Iterator::counting(0), Iterator::reverse(out.data(), kCount), count.data(), kCount,
               Operator::expression("x % 7 == 3"));
  std::vector<double> expected(kCount, -1.0);
  for (int i = 3; i < kCount; i += 7) expected[kCount - 1 - i / 7] = i;
  CHECK(count.read()[0] == 14286);
  CHECK(first_difference(out.read(), expected) == -1);
}

TEST_CASE("select keeps the items of a mask, in which any byte but 0 is true, in place too") {
  for (const Items& items : {Items(4, 4), Items(24, 8)}) {
    for (const unsigned spacing : {1U, 3U, 1002U}) {
      const std::vector<std::int64_t> counts = some_counts(items, spacing);
      const Bytes input = items.random(counts.back());
      Bytes flags(counts.back() + 1);
      std::minstd_rand engine(spacing);
      for (std::uint8_t& flag : flags) flag = engine() % spacing == 0 ? 1 << engine() % 8 : 0;
      const auto mask = upload(flags);
      const Buffer<std::int64_t> count(on(), 1);
      for (const std::int64_t n : counts) {
        const std::int64_t skew = n % 2;
        Bytes expected(input.data(), input.data() + n * items.size);
        const auto data = upload(expected);
        std::int64_t kept = 0;
        for (std::int64_t i = 0; i < n; ++i) {
          if (flags[skew + i] != 0) std::copy_n(&input[i * items.size], items.size, &expected[kept++ * items.size]);
        }
        kiln::select_by_mask(on(), items.at(data), kiln::TypedPointer(KILN_BOOL, mask.data() + skew), items.at(data),
                             count.data(), n);
        CAPTURE(items.size, spacing, n);
        REQUIRE(count.read()[0] == kept);
        REQUIRE(first_difference(data.read(), expected) == -1);
      }
    }
  }
}

TEST_CASE("select takes a mask of numbers, and needs exactly one of a mask and a predicate") {
  const auto mask = upload<int>({256, 0, -1, 0});
  const auto out = filled(2, -1);
  const Buffer<int> count(on(), 1);
  const Iterator in = Iterator::counting(10);
  kiln::select_by_mask(on(), in, mask.data(), Iterator(out.data()).bounded(2), count.data(), 4);
  CHECK(out.read() == std::vector{10, 12});
  expect_error(KILN_ERROR_ARGUMENT, {"'op'", "'mask'"}, [&] { launch("select", in, out.data(), count.data(), 2); });
  expect_error(KILN_ERROR_ARGUMENT, {"not both"},
               [&] { launch("select", in, out.data(), count.data(), 2, KILN_IDENTITY, mask.data()); });
}
