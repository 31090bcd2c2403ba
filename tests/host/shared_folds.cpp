// Maps, folds and scans that are long enough to be shared between threads.
#include <cmath>

#include "kiln/for_each.hpp"
#include "kiln/reduce.hpp"
#include "kiln/scan.hpp"
#include "kiln/segmented_reduce.hpp"
#include "kiln/transform.hpp"
#include "runtimes.hpp"

using namespace test;

namespace {

// Each integer holds the map x -> low * x + high, modulo 2^32. Composing those is associative, and shows their order.
constexpr const char* kCompose = "uint32(a * b) | uint64(uint32((a >> 32) * b + (b >> 32))) << 32";
std::uint64_t compose(std::uint64_t a, std::uint64_t b) {
  return (a * b & UINT32_MAX) | ((a >> 32) * b + (b >> 32)) << 32;
}

std::vector<std::uint64_t> random_maps(std::int64_t n) {
  auto maps = random_numbers<std::uint64_t>(n, 0, INT64_MAX);
  for (std::uint64_t& map : maps) map |= 1;  // Even factors would soon make the product 0.
  return maps;
}

// Around the edges of chunks, and past the size at which they stop growing.
constexpr std::array<std::int64_t, 7> kLongCounts{1025, 4097, 65'536, 262'143, 262'145, 700'001, 2'200'003};

}  // namespace

TEST_CASE("a shared fold and scan keep their operands' order") {
  const auto maps = random_maps(kLongCounts.back());
  std::vector<std::uint64_t> expected(maps.size());
  std::partial_sum(maps.begin(), maps.end(), expected.begin(), compose);
  const auto op = Operator::expression(kCompose);
  for (const std::int64_t n : kLongCounts) {
    INFO(n);
    const auto results = same_with_any_threads([&](const kiln::Executor& on) {
      std::vector<std::uint64_t> out(maps.begin(), maps.begin() + n);
      out.resize(2 * n + 1);
      kiln::reduce(on, maps.data(), &out.back(), n, op);
      kiln::exclusive_scan(on, maps.data(), out.data() + n, n, op, std::uint64_t{1});
      kiln::inclusive_scan(on, out.data(), out.data(), n, op);
      return out;
    });
    CHECK(std::equal(expected.begin(), expected.begin() + n, results.begin()));
    CHECK(results[n] == 1);
    CHECK(std::equal(expected.begin(), expected.begin() + n, results.begin() + n + 1));
  }
}

TEST_CASE("shared sums of floats are accurate, and have the same bits with any threads") {
  const auto floats = random_numbers<float>(kLongCounts.back(), 0, 1);
  std::vector<double> exact(floats.size());
  std::inclusive_scan(floats.begin(), floats.end(), exact.begin(), std::plus(), 0.0);
  for (const std::int64_t n : kLongCounts) {
    INFO(n);
    const auto sums = same_with_any_threads([&](const kiln::Executor& on) {
      std::vector<float> out(2 * n + 2);
      kiln::inclusive_scan(on, floats.data(), out.data(), n, KILN_PLUS);
      kiln::exclusive_scan(on, floats.data(), out.data() + n, n, KILN_PLUS, 0.0F);
      kiln::reduce(on, floats.data(), &out[2 * n], n, KILN_PLUS);
      // Kiln does not see that this one commutes.
      kiln::reduce(on, floats.data(), &out[2 * n + 1], n, Operator::expression("(a + b)"));
      return out;
    });
    double worst = std::abs(sums[2 * n + 1] / exact[n - 1] - 1);
    for (std::int64_t i = 0; i < n; ++i) {
      worst = std::max({worst, std::abs(sums[i] / exact[i] - 1), std::abs(sums[n + 1 + i] / exact[i] - 1)});
    }
    CHECK(worst < 1e-6);
  }
}

TEST_CASE("a product in fixed point, which rounds, has the same bits with any threads") {
  const auto factors = random_numbers<std::int64_t>(700'001, (1 << 30) - 9999, (1 << 30) + 9999);
  const auto products = same_with_any_threads([&](const kiln::Executor& on) {
    std::vector<std::int64_t> out(factors.size());
    kiln::inclusive_scan(on, factors.data(), out.data(), std::ssize(out), Operator::expression("a * b >> 30"));
    return out;
  });
  std::vector<std::int64_t> expected(factors.size());
  std::partial_sum(factors.begin(), factors.end(), expected.begin(), [](auto a, auto b) { return a * b >> 30; });
  CHECK(first_difference(products, expected) == -1);
}

TEST_CASE("a checked sum of integers faults only if a running total does") {
  const auto add = Operator::source("int64 f(int64 a, int64 b) { assert(a + b <= 100); return a + b; }", "f");
  std::vector<std::int64_t> items(700'001);
  items[0] = -100;
  items[500'000] = items[500'001] = 70;
  const auto scan = [&](const kiln::Executor& on) {
    auto sums = items;
    kiln::inclusive_scan(on, sums.data(), sums.data(), std::ssize(sums), add);
    return sums;
  };
  CHECK(same_with_any_threads(scan).back() == 40);
  items[600'000] = 70;
  expect_error(KILN_ERROR_FAULT, {"a + b <= 100"}, [&] { scan(with_threads("0")); });
}

TEST_CASE("the maximum of floats is the first of equal ones") {
  std::vector<float> zeros(300'000, 0.0F);
  zeros[0] = -0.0F;
  const auto tops = same_with_any_threads([&](const kiln::Executor& on) {
    std::vector<float> out(zeros.size() + 1);
    kiln::inclusive_scan(on, zeros.data(), out.data(), std::ssize(zeros), KILN_MAXIMUM);
    kiln::reduce(on, zeros.data(), &out.back(), std::ssize(zeros), KILN_MAXIMUM);
    return out;
  });
  CHECK(std::ranges::all_of(tops, [](float top) { return std::signbit(top); }));
}

TEST_CASE("a running maximum of floats rises in some chunks and stays in others") {
  auto items = random_numbers<float>(300'000, 0, 1);
  items[70'000] = 2;
  items[200'001] = 3;
  items[280'000] = NAN;
  const auto tops = same_with_any_threads([&](const kiln::Executor& on) {
    std::vector<float> out(items.size());
    kiln::inclusive_scan(on, items.data(), out.data(), std::ssize(items), KILN_MAXIMUM);
    return out;
  });
  int wrong = 0;
  float top = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    top = std::max(top, items[i]);
    wrong += (i < 280'000 ? tops[i] == top : std::isnan(tops[i])) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("shared segments of any lengths keep their order") {
  const auto maps = random_maps(2'500'000);
  const auto op = Operator::expression(kCompose);
  // Few segments, of which some are long, and then many, of which one is very long.
  for (const std::int64_t many : {0, 50'000}) {
    std::vector<std::int64_t> offsets{0, 0, 70'000, 70'003, 1'200'000, 1'200'017};
    for (const std::int64_t length : random_numbers<std::int64_t>(many, 0, 40))
      offsets.push_back(offsets.back() + length);
    const std::int64_t segments = std::ssize(offsets) - 1;
    std::vector<std::uint64_t> expected(segments);
    for (std::int64_t s = 0; s < segments; ++s) {
      expected[s] = std::accumulate(&maps[offsets[s]], &maps[offsets[s + 1]], std::uint64_t{3}, compose);
    }
    CHECK(expected == same_with_any_threads([&](const kiln::Executor& on) {
            std::vector<std::uint64_t> out(segments);
            kiln::segmented_reduce(on, maps.data(), out.data(), segments, offsets.data(), offsets.data() + 1, op,
                                   std::uint64_t{3});
            return out;
          }));
  }
}

TEMPLATE_TEST_CASE("short segments that are folded side by side take their items from left to right", "", float, int) {
  const auto items = random_numbers<TestType>(100'000, 1, 1000);
  for (const std::int64_t longest : {8, 16}) {
    INFO(longest);
    auto begins = random_numbers<std::int64_t>(20'011, 0, 99'000);
    auto ends = random_numbers<std::int64_t>(std::ssize(begins) + 1, 0, longest);
    const std::int64_t segments = std::ssize(begins);
    for (std::int64_t s = 0; s < segments; ++s) ends[s] = begins[s] + ends[s + 1];
    ends[100] = begins[100] + 500;             // Its total is grouped as a tree.
    begins[200] = ends[200] = INT64_MAX / 16;  // It is empty, and so may lie anywhere.
    ends[300] = begins[300] - 1;
    for (const bool has_init : {true, false}) {
      const auto totals = same_with_any_threads([&](const kiln::Executor& on) {
        std::vector<TestType> out(segments, -1);
        const TestType init = 3;
        on.run("segmented_reduce", kiln::arg_list(items.data(), out.data(), segments, begins.data(), ends.data(),
                                                  KILN_PLUS, has_init ? kiln::Arg(init) : kiln::Arg()));
        return out;
      });
      std::vector<TestType> expected(segments, has_init ? 3 : -1);
      for (std::int64_t s = 0; s < segments; ++s) {
        if (begins[s] >= ends[s]) continue;
        expected[s] = TestType(has_init ? 3 : 0) + std::accumulate(&items[begins[s]], &items[ends[s]], TestType(0));
      }
      CHECK(std::abs(totals[100] - expected[100]) <= 1e-6 * expected[100]);
      expected[100] = totals[100];
      CHECK(first_difference(totals, expected) == -1);
    }
  }
}

TEST_CASE("shared columns keep their order") {
  const auto maps = random_maps(1'300'000);
  const auto floats = random_numbers<float>(maps.size(), 0, 1);
  for (const kiln::AxisShape shape : {kiln::AxisShape{1, 400'001, 3}, {2, 500, 1201}, {3000, 7, 33}, {1, 1, 70'000}}) {
    INFO(shape.outer << " x " << shape.length << " x " << shape.inner);
    std::vector<std::uint64_t> expected(shape.outer * shape.inner, 1);
    std::vector<double> exact(expected.size());
    for (std::int64_t i = 0; i < shape.outer * shape.length * shape.inner; ++i) {
      const std::int64_t s = i / (shape.length * shape.inner) * shape.inner + i % shape.inner;
      expected[s] = compose(expected[s], maps[i]);
      exact[s] += floats[i];
    }
    CHECK(expected == same_with_any_threads([&](const kiln::Executor& on) {
            std::vector<std::uint64_t> out(expected.size());
            kiln::reduce_axis(on, maps.data(), out.data(), shape, Operator::expression(kCompose));
            return out;
          }));
    const auto sums = same_with_any_threads([&](const kiln::Executor& on) {
      std::vector<float> out(expected.size());
      kiln::reduce_axis(on, floats.data(), out.data(), shape, KILN_PLUS);
      return out;
    });
    CHECK(
        std::ranges::equal(sums, exact, [](float sum, double right) { return std::abs(sum - right) <= 1e-6 * right; }));
  }
}

TEST_CASE("an output that bypasses the caches is written whole, and nothing beside it") {
  constexpr std::int64_t n = (8 << 20) + 11;
  std::vector<std::int64_t> out(n + 2, -1);
  const auto all_are = [&](auto item_at) {
    std::int64_t i = 0;
    while (i < n && out[i + 1] == item_at(i)) ++i;
    return i == n && out.front() == -1 && out.back() == -1;
  };
  const kiln::Executor on = with_threads("0");
  kiln::transform(on, Iterator::counting(std::int64_t{0}), &out[1], n, Operator::expression("3 * x"));
  CHECK(all_are([](std::int64_t i) { return 3 * i; }));
  kiln::for_each(on, &out[1], n, Operator::expression("x += 1"));
  CHECK(all_are([](std::int64_t i) { return 3 * i + 1; }));
  kiln::inclusive_scan(on, Iterator::counting(std::int64_t{0}), &out[1], n, KILN_PLUS);
  CHECK(all_are([](std::int64_t i) { return i * (i + 1) / 2; }));
}
