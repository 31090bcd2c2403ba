#include "kiln/reduce_by_key.hpp"

#include "support/runs.hpp"
#include "support/spans.hpp"

using namespace test;

TEST_CASE("reduce_by_key folds each run in order, for every item size, count and run length") {
  for (const Items& values : item_shapes()) {
    const Items keys(values.size == 8 ? 24 : values.size == 3 ? 1 : 4, 1);
    for (const unsigned spacing : {1U, 3U, 50U, 40002U}) {
      const std::vector<std::int64_t> counts = some_counts(values, spacing);
      const std::int64_t most = std::min<std::int64_t>(counts.back(), 3000000);
      const Runs runs(keys, most, spacing);
      const Bytes input = values.random(most, 7);
      const auto keys_in = upload(runs.keys);
      const auto values_in = upload(input);
      const Buffer<std::int64_t> count(on(), 1);
      for (std::int64_t n : counts) {
        n = std::min(n, most);
        Bytes expected = runs.at_heads(input, values.size, n, n * values.size, kUntouched);
        for (std::int64_t i = 1, run = 0; i < n; ++i) {
          if (run + 1 < std::ssize(runs.heads) && runs.heads[run + 1] == i) {
            ++run;
          } else {
            values.compose_into(&expected[run * values.size], &input[i * values.size]);
          }
        }
        const auto keys_out = filled(n * keys.size, kUntouched);
        const auto values_out = filled(n * values.size, kUntouched);
        launch("reduce_by_key", keys.at(keys_in), values.at(values_in), keys.at(keys_out), values.at(values_out),
               count.data(), n, Items::compose(), same_first_byte());
        CAPTURE(values.size, spacing, n);
        REQUIRE(count.read()[0] == runs.heads_before(n));
        REQUIRE(first_difference(keys_out.read(), runs.at_heads(runs.keys, keys.size, n, n * keys.size, kUntouched)) ==
                -1);
        REQUIRE(first_difference(values_out.read(), expected) == -1);
      }
    }
  }
}

TEST_CASE("reduce_by_key shows its operator only neighbours") {
  constexpr int kCount = 1000003;
  const auto values = upload(unit_spans(kCount));
  const auto faults = filled(1, 0);
  const Buffer<Span> out(on(), kCount);
  const Buffer<int> count(on(), 1);
  for (const int length : {1, 7, 30000}) {
    const auto keys = Iterator::transform(Iterator::counting(0), Operator::expression("x / state", {.state = length}));
    kiln::reduce_by_key(on(), keys, values.data(), Iterator::discard(), out.data(), count.data(), kCount,
                        join_spans(faults.data()));
    std::vector<Span> expected;
    for (int begin = 0; begin < kCount; begin += length) expected.push_back({begin, std::min(begin + length, kCount)});
    CHECK(first_difference(out.read(0, count.read()[0]), expected) == -1);
  }
  CHECK(faults.read()[0] == 0);
}

TEST_CASE("reduce_by_key adds up a constant for each run, and wraps around as any sum of that type does") {
  const Items keys(4, 4);
  const auto check = [&]<class T>(T value) {
    for (const unsigned spacing : {1U, 3U, 50U, 40002U}) {
      const std::vector<std::int64_t> counts = some_counts(keys, spacing);
      const std::int64_t most = std::min<std::int64_t>(counts.back(), 3000000);
      const Runs runs(keys, most, spacing);
      const auto keys_in = upload(runs.keys);
      const Buffer<std::int64_t> count(on(), 1);
      for (std::int64_t n : counts) {
        n = std::min(n, most);
        const std::int64_t size = runs.heads_before(n);
        std::vector<T> expected(size + 2, 0);  // The first and the last lie outside the output.
        for (std::int64_t i = 0, run = 0; i < n; ++i) {
          if (run < size && runs.heads[run] == i) ++run;
          expected[run] += value;
        }
        const auto keys_out = filled(n * keys.size, kUntouched);
        const auto totals = filled<T>(size + 2, 0);
        launch("reduce_by_key", keys.at(keys_in), Iterator::constant(value), keys.at(keys_out),
               Iterator(totals.data() + 1).bounded(size), count.data(), n, KILN_PLUS, same_first_byte());
        CAPTURE(sizeof(T), spacing, n);
        REQUIRE(count.read()[0] == size);
        REQUIRE(first_difference(keys_out.read(), runs.at_heads(runs.keys, keys.size, n, n * keys.size, kUntouched)) ==
                -1);
        REQUIRE(first_difference(totals.read(), expected) == -1);
      }
    }
  };
  check(std::uint8_t{37});
  check(std::int64_t{-5'000'000'000});
}
