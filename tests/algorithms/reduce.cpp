#include "kiln/reduce.hpp"

#include "support/gpu.hpp"
#include "support/items.hpp"
#include "support/spans.hpp"

using namespace test;

TEST_CASE("reduce keeps order, for every item size and count") {
  for (const Items& items : item_shapes()) {
    const std::vector<std::int64_t> counts = items.edge_counts(sized(32 << 20, 1 << 18));
    const Bytes input = items.random(counts.back());
    const auto in = upload(input);
    Bytes expected = items.random(1, 2);
    const kiln::Value init(items.type, expected.data());
    const Buffer<std::uint8_t> out(on(), items.size);
    std::int64_t folded = 0;
    for (const std::int64_t n : counts) {
      CAPTURE(items.size, n);
      for (; folded < n; ++folded) items.compose_into(expected.data(), &input[folded * items.size]);
      launch("reduce", items.at(in), items.at(out), n, Items::compose(), init);
      REQUIRE(first_difference(out.read(), expected) == -1);
    }
  }
}

TEST_CASE("reduce takes its initial value from the host, from memory, or not at all") {
  const auto in = upload<int>({1, 2, 3});
  const auto out = filled(1, 99);
  const auto digits = Operator::expression("b < 10 ? a * 10 + b : b < 100 ? a * 100 + b : a * 1000 + b");
  kiln::reduce(on(), in.data(), out.data(), 3, digits);
  CHECK(out.read()[0] == 123);
  kiln::reduce(on(), in.data(), out.data(), 3, digits, 7);
  CHECK(out.read()[0] == 7123);
  kiln::reduce(on(), in.data(), out.data(), 2, digits, out.data());
  CHECK(out.read()[0] == 712312);
}

TEST_CASE("reduce of nothing writes the initial value, or nothing") {
  const auto out = filled(1, 99);
  const int* const null = nullptr;
  kiln::reduce(on(), null, out.data(), 0, KILN_PLUS);
  CHECK(out.read()[0] == 99);
  kiln::reduce(on(), null, out.data(), 0, KILN_PLUS, 5);
  CHECK(out.read()[0] == 5);
}

TEST_CASE("reduce shows its operator only neighbours") {
  const auto in = upload(unit_spans(1000003));
  const auto faults = filled(1, 0);
  const Buffer<Span> out(on(), 1);
  for (const int n : {1, 33, 1025, 4097, 70001, 1000003}) {
    launch("reduce", in.data(), out.data(), n, join_spans(faults.data()));
    CHECK(out.read()[0] == Span{0, n});
  }
  CHECK(faults.read()[0] == 0);
}

TEST_CASE("reduce gives the same bits wherever the array lies") {
  constexpr int kCount = 300007;
  const auto numbers = random_numbers<float>(kCount, -1, 1);
  const Buffer<float> memory(on(), kCount + 16);
  const Buffer<float> out(on(), 16);
  const auto square = Operator::expression("x * x");
  for (int offset = 0; offset < 16; ++offset) {
    memory.write(numbers, offset);
    launch("reduce", Iterator::transform(memory.data() + offset, square), out.data() + offset, kCount, KILN_PLUS);
  }
  const std::vector<float> sums = out.read();
  CHECK(sums == std::vector<float>(16, sums[0]));
  CHECK(std::abs(sums[0] / std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0) - 1) < 1e-3);
}

TEST_CASE("reduce counts past 32 bits", "[huge]") {
  const Buffer<std::int64_t> out(on(), 1);
  for (const std::int64_t n : {(1LL << 31) + 1, (1LL << 32) + 5}) {
    launch("reduce", Iterator::constant(std::int64_t{1}), out.data(), n, KILN_PLUS);
    CHECK(out.read()[0] == n);
  }
}

TEST_CASE("reduce replays in a graph") {
  constexpr int kCount = 500000;
  const Buffer<int> in(on(), kCount);
  const Buffer<int> out(on(), 1);
  replay([&](const kiln::Executor& on) { kiln::reduce(on, in.data(), out.data(), kCount, KILN_PLUS); },
         [&](int round) { in.write(std::vector<int>(kCount, round + 1)); },
         [&](int round) { CHECK(out.read()[0] == (round + 1) * kCount); });
}

TEST_CASE("reduce takes its count from the target's memory") {
  // Blocks hand in the totals of the first through mailboxes, and those of the second through a counter.
  for (const Items& items : {Items(4, 4), Items(64, 8)}) {
    const auto bound = static_cast<std::int64_t>(sized(32 << 20, 1 << 18) / items.size);
    const Bytes input = items.random(bound);
    const auto in = upload(input);
    Bytes expected = items.random(1, 2);
    const kiln::Value init(items.type, expected.data());
    std::int64_t folded = 0;
    for (const std::int64_t n : std::vector<std::int64_t>{0, 1, 33, bound / 100, bound / 3 + 1, bound - 1, bound}) {
      CAPTURE(items.size, n);
      for (; folded < n; ++folded) items.compose_into(expected.data(), &input[folded * items.size]);
      const auto count = filled(1, n);
      const auto out = filled(items.size, kUntouched);
      launch("reduce", items.at(in), items.at(out), kiln::DeviceCount{count.data(), bound}, Items::compose(), init);
      REQUIRE(first_difference(out.read(), expected) == -1);
    }
  }
}

TEST_CASE("reduce replays in a graph, with another count each time") {
  constexpr int kBound = 500000;
  const std::vector counts{kBound, 0, 20001};
  const auto in = filled(kBound, 1);
  const Buffer<int> count(on(), 1);
  const Buffer<int> out(on(), 1);
  replay(
      [&](const kiln::Executor& on) {
        kiln::reduce(on, in.data(), out.data(), kiln::DeviceCount{count.data(), kBound}, KILN_PLUS);
      },
      [&](int round) {
        count.write(std::vector{counts[round]});
        out.write(std::vector{-1});
      },
      [&](int round) { CHECK(out.read()[0] == (counts[round] > 0 ? counts[round] : -1)); });

  count.write(std::vector{0});
  kiln::reduce(on(), in.data(), out.data(), kiln::DeviceCount{count.data(), 0}, KILN_PLUS);
  CHECK(out.read()[0] == counts.back());
}
