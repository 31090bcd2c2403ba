// The host benchmark's maps, folds and scans.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "trial.hpp"

// An affine map, with the number of maps that it is composed of.
struct Affine {
  double scale;
  double shift;
  double count;
};
KILN_STRUCT(Affine, scale, shift, count);

namespace bench {
namespace {

using kiln::arg_list;
using kiln::Operator;
using std::int64_t, std::uint32_t;

// The floats' sums are exact in any grouping, since every other one cancels the one before it.
template <class T>
T* input(Trial& trial) {
  return trial.array<T>(trial.n, [](int64_t i) {
    const double number = static_cast<double>(hash(i / 2) % 8) * (i % 2 == 0 ? 1 : -1);
    if constexpr (std::is_same_v<T, Affine>) {
      return Affine{1, number, 1};
    } else if constexpr (std::is_integral_v<T>) {
      return hash(i);
    } else {
      return number;
    }
  });
}

template <class T, class Op>
void add_folds(std::vector<Case>& cases, const std::string& name, const Operator& op, Op functor, T identity) {
  cases.push_back({"reduce", name, [=](Trial& t) {
                     const T* in = input<T>(t);
                     T* out = t.zeros<T>(2);
                     const Work standard = [&] { out[1] = std::reduce(par, in, in + t.n, identity, functor); };
                     t.compare(arg_list(in, out, t.n, op), standard, 1.0 * sizeof(T) * t.n,
                               [&] { return same(out, out + 1, 1); });
                   }});
  cases.push_back({"scan", name, [=](Trial& t) {
                     const T* in = input<T>(t);
                     T* out = t.zeros<T>(t.n);
                     T* expected = t.zeros<T>(t.n);
                     const Work standard = [&] {
                       std::inclusive_scan(std::execution::par, in, in + t.n, expected, functor, identity);
                     };
                     t.compare(arg_list(in, out, t.n, op), standard, 2.0 * sizeof(T) * t.n,
                               [&] { return same(out + t.n - 1, expected + t.n - 1, 1); });
                   }});
}

template <class Op>
Case transform(const char* name, const char* expression, Op functor) {
  return {"transform", name, [=](Trial& t) {
            const float* in = input<float>(t);
            auto* out = t.zeros<float>(t.n);
            auto* expected = t.zeros<float>(t.n);
            const Operator op = Operator::expression(expression);
            t.compare(
                arg_list(in, out, t.n, op), [&] { std::transform(par, in, in + t.n, expected, functor); }, 8.0 * t.n,
                [&] { return same(out, expected, t.n); });
          }};
}

void for_each(Trial& t) {
  auto* items = input<uint32_t>(t);
  auto* expected = input<uint32_t>(t);
  const Operator op = Operator::expression("x += 1");
  t.compare(
      arg_list(items, t.n, op), [&] { std::for_each(par, expected, expected + t.n, [](uint32_t& x) { x += 1; }); },
      8.0 * t.n, [&] { return same(items, expected, t.n); });
}

// The segments have random lengths up to `longest`.
Case segments(int64_t longest) {
  return {"segmented_reduce", "f32 0 to " + std::to_string(longest), [=](Trial& t) {
            std::vector<int64_t> offsets{0};
            while (offsets.back() < t.n) {
              offsets.push_back(std::min<int64_t>(t.n, offsets.back() + int64_t(hash(offsets.size()) % (longest + 1))));
            }
            const int64_t count = std::ssize(offsets) - 1;
            const int64_t* begin = offsets.data();
            const float* in = input<float>(t);
            auto* out = t.zeros<float>(count);
            auto* expected = t.zeros<float>(count);
            const Work standard = [&] {
              std::transform(par, begin, begin + count, begin + 1, expected,
                             [=](int64_t first, int64_t end) { return std::reduce(in + first, in + end, 0.0F); });
            };
            const float zero = 0;
            t.compare(arg_list(in, out, count, begin, begin + 1, KILN_PLUS, zero), standard, 4.0 * t.n + 12.0 * count,
                      [&] { return std::equal(out, out + count, expected); });
          }};
}

void columns(Trial& t) {
  constexpr int64_t kColumns = 100;
  const int64_t rows = t.n / kColumns;
  const float* in = input<float>(t);
  auto* out = t.zeros<float>(kColumns);
  auto* expected = t.zeros<float>(kColumns);
  const Work standard = [&] {
    std::for_each(par, expected, expected + kColumns, [=](float& top) {
      const float* column = in + (&top - expected);
      float greatest = *column;
      for (int64_t row = 1; row < rows; ++row) greatest = std::max(greatest, column[row * kColumns]);
      top = greatest;
    });
  };
  t.compare(arg_list(in, out, kColumns, kiln::Arg(), kiln::Arg(), KILN_MAXIMUM, kiln::Arg(), rows, kColumns), standard,
            4.0 * t.n, [&] { return std::equal(out, out + kColumns, expected); });
}

}  // namespace

std::vector<Case> fold_cases() {
  std::vector<Case> cases{
      transform("f32 x * 3", "x * 3", [](float x) { return x * 3; }),
      transform("f32 polynomial", "((((((x * 8 + 7) * x + 6) * x + 5) * x + 4) * x + 3) * x + 2) * x + 1",
                [](float x) { return ((((((x * 8 + 7) * x + 6) * x + 5) * x + 4) * x + 3) * x + 2) * x + 1; }),
      transform("f32 erf", "erff(x)", [](float x) { return std::erf(x); }),
      {"for_each", "u32 x += 1", for_each},
      segments(8),
      segments(1000),
      segments(10'000'000),
      {"segmented_reduce", "f32 maxima of 100 columns", columns},
  };
  add_folds<uint32_t>(cases, "u32 a + b", Operator::expression("a + b"), std::plus(), 0);
  add_folds<uint32_t>(
      cases, "u32 own maximum", Operator::expression("a < b ? b : a"),
      [](uint32_t a, uint32_t b) { return a < b ? b : a; }, 0);
  add_folds<int64_t>(
      cases, "i64 maximum", KILN_MAXIMUM, [](int64_t a, int64_t b) { return a < b ? b : a; }, INT64_MIN);
  add_folds<float>(cases, "f32 plus", KILN_PLUS, std::plus(), 0);
  add_folds<double>(
      cases, "f64 a + b", Operator::expression("a + b"), [](double a, double b) { return a + b; }, 0);
  add_folds<float>(
      cases, "f32 maximum", KILN_MAXIMUM, [](float a, float b) { return a >= b || a != a ? a : b; }, -1);
  add_folds<Affine>(cases, "s24 affine",
                    Operator::expression("{a.scale * b.scale, a.shift * b.scale + b.shift, a.count + b.count}"),
                    [](const Affine& a, const Affine& b) {
                      return Affine{a.scale * b.scale, a.shift * b.scale + b.shift, a.count + b.count};
                    },
                    {1, 0, 0});
  return cases;
}

}  // namespace bench
