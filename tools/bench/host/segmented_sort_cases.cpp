// The host benchmark's segmented sorts. The standard way is a parallel loop that copies and sorts each segment.
#include "trial.hpp"

namespace bench {
namespace {

using std::int64_t;

// Segments of 0 to `most` items.
Case ragged(const std::string& name, int64_t most, const char* less = "a < b") {
  return {
      "segmented_sort", name, [=](Trial& t) {
        const std::vector<int64_t> offsets = ragged_offsets(t.n, most);
        const float* in = t.array<float>(t.n, [](int64_t i) { return hash(i) >> 40; });
        auto* out = t.zeros<float>(t.n);
        auto* expected = t.zeros<float>(t.n);
        const auto each_segment = [&](auto sort) {
          std::for_each(std::execution::par, offsets.begin(), offsets.end() - 1, [&](const int64_t& first) {
            sort(expected + first, std::copy(in + first, in + (&first)[1], expected + first));
          });
        };
        const auto op = kiln::Operator::expression(less);
        const kiln::Arg none;
        t.compare(
            kiln::arg_list(in, out, t.n, op, none, none, std::ssize(offsets) - 1, offsets.data(), offsets.data() + 1),
            [&] { each_segment([](float* first, float* end) { std::stable_sort(first, end); }); },
            8.0 * static_cast<double>(t.n), [&] { return same(out, expected, t.n); });
        t.add_unstable([&] { each_segment([](float* first, float* end) { std::sort(first, end); }); });
      }};
}

}  // namespace

std::vector<Case> segmented_sort_cases() {
  constexpr const char* kOwnLess = "!(a >= b)";  // Kiln does not see that this is the natural order, and so merges.
  return {ragged("f32 0 to 8", 8),
          ragged("f32 0 to 64", 64),
          ragged("f32 0 to 512", 512),
          ragged("f32 0 to 8192", 8192),
          ragged("f32 0 to 64, own comparator", 64, kOwnLess),
          ragged("f32 0 to 8192, own comparator", 8192, kOwnLess)};
}

}  // namespace bench
