// The host benchmark's segmented scans. The standard way is a parallel loop over the segments.
#include <numeric>

#include "trial.hpp"

namespace bench {
namespace {

using std::int64_t;

// The sums of these floats are exact in any grouping.
struct Arrays {
  explicit Arrays(Trial& t)
      : in(t.array<float>(t.n, [](int64_t i) { return static_cast<int>(hash(i) % 15) - 7; })),
        out(t.zeros<float>(t.n)),
        expected(t.zeros<float>(t.n)) {}

  void compare(Trial& t, kiln::ArgList args, const Work& standard) const {
    t.compare(args, standard, 8.0 * static_cast<double>(t.n), [&] { return same(out, expected, t.n); });
  }

  const float* in;
  float* out;
  float* expected;
};

// Segments of 0 to `most` items.
Case ragged(int64_t most) {
  return {
      "segmented_scan", "f32 0 to " + std::to_string(most), [=](Trial& t) {
        const std::vector<int64_t> offsets = ragged_offsets(t.n, most);
        const Arrays a(t);
        const auto scan_segment = [&](const int64_t& first) {
          std::inclusive_scan(a.in + first, a.in + (&first)[1], a.expected + first);
        };
        a.compare(
            t, kiln::arg_list(a.in, a.out, t.n, KILN_PLUS, std::ssize(offsets) - 1, offsets.data(), offsets.data() + 1),
            [&] { std::for_each(std::execution::par, offsets.begin(), offsets.end() - 1, scan_segment); });
      }};
}

// Down the columns of one matrix. In the standard way, each core takes a band of them and adds row to row.
Case columns(int64_t width) {
  return {"segmented_scan", "f32 " + std::to_string(width) + " columns", [=](Trial& t) {
            const Arrays a(t);
            const int64_t rows = t.n / width;
            const auto scan_band = [&](int64_t first, int64_t end) {
              if (rows > 0) std::copy(a.in + first, a.in + end, a.expected + first);
              for (int64_t row = width; row < rows * width; row += width) {
                std::transform(std::execution::unseq, a.in + row + first, a.in + row + end,
                               a.expected + row - width + first, a.expected + row + first, std::plus());
              }
            };
            const kiln::Arg none;
            a.compare(t, kiln::arg_list(a.in, a.out, t.n, KILN_PLUS, width, none, none, rows, width),
                      [&] { in_parts(width, scan_band); });
          }};
}

// In the standard way, each core takes the runs that start in its part of the keys.
Case by_key(int64_t most) {
  return {"scan_by_key", "f32 runs of 0 to " + std::to_string(most), [=](Trial& t) {
            const std::vector<int64_t> offsets = ragged_offsets(t.n, most);
            auto* const keys = t.zeros<std::uint32_t>(t.n);
            for (std::size_t s = 1; s < offsets.size(); ++s) std::fill(keys + offsets[s - 1], keys + offsets[s], s);
            const Arrays a(t);
            const auto scan_part = [&](int64_t first, int64_t end) {
              const auto continues = [&](int64_t i) { return i > 0 && i < t.n && keys[i] == keys[i - 1]; };
              while (continues(first)) ++first;
              while (continues(end)) ++end;
              float sum = 0;
              for (int64_t i = first; i < end; ++i) a.expected[i] = sum = continues(i) ? sum + a.in[i] : a.in[i];
            };
            a.compare(t, kiln::arg_list(keys, a.in, a.out, t.n, KILN_PLUS, KILN_EQUAL_TO),
                      [&] { in_parts(t.n, scan_part); });
          }};
}

}  // namespace

std::vector<Case> segmented_scan_cases() {
  return {ragged(8),    ragged(64),    ragged(1000), ragged(100000), columns(4),
          columns(100), columns(5000), by_key(8),    by_key(1000)};
}

}  // namespace bench
