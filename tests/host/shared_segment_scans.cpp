// The host's own ways to scan segments and columns of numbers: in vectors, and with the rows shared between threads.
#include <cmath>
#include <numeric>

#include "kiln/scan_by_key.hpp"
#include "kiln/segmented_scan.hpp"
#include "runtimes.hpp"

using namespace test;

namespace {

using Offsets = std::vector<std::int64_t>;

// Segments that lie end to end: tiny ones, then ones of about a stretch's size, and then tiny ones after a long one.
Offsets ragged_offsets() {
  Offsets lengths = random_numbers<std::int64_t>(60'000, 0, 8);
  for (const std::int64_t length : random_numbers<std::int64_t>(200, 0, 1100)) lengths.push_back(length);
  lengths.insert(lengths.end(), {1023, 1, 1024, 0, 1025, 50'000, 0, 0, 3, 1});
  Offsets offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  return offsets;
}

// Small whole numbers, whose sums are exact in any type and grouping.
template <class T>
std::vector<T> whole_numbers(std::int64_t n) {
  const auto numbers = random_numbers<int>(n, -9, 9);
  return {numbers.begin(), numbers.end()};
}

// Scans `count` items that are `step` apart. A scan that is exclusive has the initial value 5.
template <class T, class Op>
void scan_plainly(std::vector<T>& items, std::int64_t first, std::int64_t count, std::int64_t step, Op op,
                  bool exclusive, bool reverse) {
  T total = 5;
  for (std::int64_t k = 0; k < count; ++k) {
    T& item = items[first + (reverse ? count - 1 - k : k) * step];
    const T next = k > 0 || exclusive ? op(total, item) : item;
    item = exclusive ? total : next;
    total = next;
  }
}

template <class T, class Op>
void check_stretches(kiln_builtin builtin, Op op, bool exclusive, bool reverse) {
  const Offsets offsets = ragged_offsets();
  const std::int64_t n = offsets.back();
  const std::int64_t segments = std::ssize(offsets) - 1;
  const auto items = whole_numbers<T>(n);
  std::vector<T> expected = items;
  std::vector<int> keys(n);
  for (std::int64_t s = 0; s < segments; ++s) {
    scan_plainly(expected, offsets[s], offsets[s + 1] - offsets[s], 1, op, exclusive, reverse);
    std::fill(keys.begin() + offsets[s], keys.begin() + offsets[s + 1], s);
  }
  const T five = 5;
  const kiln::InitialArg init = exclusive ? kiln::InitialArg(five) : kiln::InitialArg();
  CHECK(expected == same_with_any_threads([&](const kiln::Executor& on) {
          std::vector<T> out = items;
          kiln::segmented_scan(on, out.data(), out.data(), n, segments, offsets.data(), offsets.data() + 1, builtin,
                               {.init = init, .exclusive = exclusive, .reverse = reverse});
          return out;
        }));
  CHECK(expected == same_with_any_threads([&](const kiln::Executor& on) {
          std::vector<T> out(n);
          kiln::scan_by_key(on, keys.data(), items.data(), out.data(), n, builtin,
                            {.init = init, .exclusive = exclusive, .reverse = reverse});
          return out;
        }));
}

template <class T>
void check_columns(bool exclusive, bool reverse) {
  const T five = 5;
  const kiln::InitialArg init = exclusive ? kiln::InitialArg(five) : kiln::InitialArg();
  for (const kiln::AxisShape shape : {kiln::AxisShape{1, 100'001, 3}, {1, 4096, 100}, {3, 9000, 17}}) {
    CAPTURE(shape.outer, shape.length, shape.inner);
    const auto scan = [&](const std::vector<T>& items) {
      return same_with_any_threads([&](const kiln::Executor& on) {
        std::vector<T> out = items;
        kiln::scan_axis(on, out.data(), out.data(), shape, KILN_PLUS,
                        {.init = init, .exclusive = exclusive, .reverse = reverse});
        return out;
      });
    };
    std::vector<T> items = whole_numbers<T>(shape.outer * shape.length * shape.inner);
    std::vector<T> expected = items;
    for (std::int64_t s = 0; s < shape.outer * shape.inner; ++s) {
      scan_plainly(expected, s / shape.inner * shape.length * shape.inner + s % shape.inner, shape.length, shape.inner,
                   std::plus<T>(), exclusive, reverse);
    }
    CHECK(scan(items) == expected);
    // Sums of floats now round, and would show another grouping.
    for (T& item : items) item /= 7;
    scan(items);
  }
}

}  // namespace

TEST_CASE("neighbouring segments of numbers are scanned in vectors") {
  check_stretches<float>(KILN_PLUS, std::plus<float>(), /*exclusive=*/false, /*reverse=*/false);
  check_stretches<std::int64_t>(KILN_MAXIMUM, std::ranges::max, /*exclusive=*/true, /*reverse=*/true);
}

TEST_CASE("the vectors of each instruction level give a scan of segments the same bits") {
  const Offsets offsets = ragged_offsets();
  const std::int64_t n = offsets.back();
  const auto scan = [&](const kiln::Executor& on) {
    std::vector<float> items = random_numbers<float>(n, -1, 1);
    kiln::segmented_scan(on, items.data(), items.data(), n, std::ssize(offsets) - 1, offsets.data(), offsets.data() + 1,
                         KILN_PLUS);
    return items;
  };
#ifndef __x86_64__
  SKIP("Only x86-64 has instruction levels.");
#endif
  const kiln::Runtime oldest(kiln::Settings{{"KILN_CPU_LEVEL", "x86-64"}});
  CHECK(first_difference(scan(oldest.host()), scan(with_threads("0"))) == -1);
}

TEST_CASE("a scan of neighbouring segments keeps NaN and the sign of zero within their own") {
  const std::vector<float> items{-0.0F, -0.0F, NAN, 1, INFINITY, -INFINITY, -0.0F, 2, 3, 4};
  const Offsets offsets{0, 2, 4, 5, 6, 7, 10};
  std::vector<float> out(items.size());
  kiln::segmented_scan(with_threads("1"), items.data(), out.data(), 10, 6, offsets.data(), offsets.data() + 1,
                       KILN_PLUS);
  CHECK(fmt::format("{}", fmt::join(out, " ")) == "-0 -0 nan nan inf -inf -0 2 5 9");
}

TEST_CASE("narrow columns have the same bits whether threads share their rows or not") {
  check_columns<float>(/*exclusive=*/false, /*reverse=*/false);
  check_columns<float>(/*exclusive=*/true, /*reverse=*/true);
  check_columns<std::int64_t>(/*exclusive=*/false, /*reverse=*/false);
}
