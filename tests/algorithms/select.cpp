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
