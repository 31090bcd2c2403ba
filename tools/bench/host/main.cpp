// kiln-host-bench: times the host target beside the standard algorithms, compiled ahead of time. It needs no GPU.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <kiln/kiln.hpp>
#include <numeric>
#include <random>

namespace {

using Numbers = std::vector<std::uint32_t>;
using Work = std::function<void(Numbers& out)>;

// The two take turns, each on a copy of `start`, and must leave the same.
void compare(const char* algorithm, const Numbers& start, const Work& ours, const Work& theirs) {
  std::array<double, 2> best{1e9, 1e9};
  std::array<Numbers, 2> results;
  for (int turn = 0; turn < 14; ++turn) {
    results[turn % 2] = start;
    const auto begin = std::chrono::steady_clock::now();
    (turn % 2 == 0 ? ours : theirs)(results[turn % 2]);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - begin;
    best[turn % 2] = std::min(best[turn % 2], time.count());
  }
  if (results[0] != results[1]) throw std::runtime_error(fmt::format("the result of {} is wrong", algorithm));
  fmt::print("{:<12} {:>9.2f} {:>9.2f} {:>6.2f}\n", algorithm, best[0], best[1], best[0] / best[1]);
}

}  // namespace

int main() try {
  constexpr std::int64_t n = 1 << 22;
  const kiln::Runtime runtime;
  const kiln::Executor on = runtime.host();
  Numbers items(n);
  std::ranges::generate(items, std::mt19937(1));
  const std::uint32_t* const in = items.data();
  const auto op = [](const char* expression) { return kiln::Operator::expression(expression); };
  std::int64_t count = 0;

  fmt::print("{:<12} {:>9} {:>9} {:>6}\n", "algorithm", "kiln ms", "std ms", "ratio");
  compare(
      "reduce", items, [&](Numbers& out) { on.run("reduce", in, out.data(), n, op("a + b")); },
      [&](Numbers& out) { out[0] = std::accumulate(in, in + n, 0U); });
  compare(
      "scan", items, [&](Numbers& out) { on.run("scan", in, out.data(), n, op("a + b")); },
      [&](Numbers& out) { std::partial_sum(in, in + n, out.data()); });
  compare(
      "transform", items, [&](Numbers& out) { on.run("transform", in, out.data(), n, op("x * 3")); },
      [&](Numbers& out) { std::transform(in, in + n, out.data(), [](auto x) { return x * 3; }); });
  compare(
      "for_each", items, [&](Numbers& out) { on.run("for_each", out.data(), n, op("x += 1")); },
      [&](Numbers& out) { std::ranges::for_each(out, [](auto& x) { x += 1; }); });
  compare(
      "select", items, [&](Numbers& out) { on.run("select", in, out.data(), &count, n, op("x % 4 == 0")); },
      [&](Numbers& out) { std::copy_if(in, in + n, out.data(), [](auto x) { return x % 4 == 0; }); });
  compare(
      "unique", items, [&](Numbers& out) { on.run("unique", in, out.data(), &count, n, op("a % 2 == b % 2")); },
      [&](Numbers& out) { std::unique_copy(in, in + n, out.data(), [](auto a, auto b) { return a % 2 == b % 2; }); });
  compare(
      "merge_sort", items, [&](Numbers& out) { on.run("merge_sort", out.data(), out.data(), n, op("a < b")); },
      [&](Numbers& out) { std::ranges::stable_sort(out); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-host-bench: %s\n", error.what());
  return 1;
}
