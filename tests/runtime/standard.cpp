// What operators take from the language and its library means the same on both targets.
#include <cmath>

#include "support/apply.hpp"

using namespace test;

namespace {

struct Fact {
  const char* expression;
  double value;
};

// Evaluates each expression where `i` is 3, `x` is 4.0f, `z` is 3 + 4i and `a` is {3, 4, 1}. With no GPU, it still
// checks that they compile for one.
void check_facts(const std::string& preamble, const std::vector<Fact>& facts) {
  std::string source = preamble + R"(
    double f(int which) {
      const int i = 3 + which / 1000;
      const float x = i + 1;
      const std::complex<float> z(i, x);
      int a[] = {i, 4, 1};
  )";
  std::vector<int> indices;
  for (const Fact& fact : facts) {
    source += fmt::format("if (which == {}) return {};\n", indices.size(), fact.expression);
    indices.push_back(static_cast<int>(indices.size()));
  }
  const Operator op = Operator::source(source + "return -1; }", "f");
  const std::vector<double> results = mapped<double>(op, indices);
  for (const int index : indices) {
    CAPTURE(facts[index].expression, results[index]);
    CHECK(std::abs(results[index] - facts[index].value) < 1e-5);
  }
  const double* const out = nullptr;
  CHECK_NOTHROW(for_arch(kiln::Runtime(), 75).precompile("transform", indices.data(), out, 0, op));
}

// The value of a float16 by its definition, for bits that are no NaN. Infinity counts as the next power of two.
double value_of(int bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return bits >= 0x8000 ? -magnitude : magnitude;
}

constexpr int kInfinity = 0x7c00;

template <class Float>
void check_rounding() {
  std::vector<Float> values{1e30F, INFINITY, 1e-30F};
  std::vector<std::uint16_t> expected{kInfinity, kInfinity, 0};
  // Each float16 itself, the midpoint to the next one, and the numbers on either side of that midpoint.
  for (const int sign : {0, 0x8000}) {
    for (int low = sign; low < sign + kInfinity; ++low) {
      const auto exact = static_cast<Float>(value_of(low));
      const auto middle = static_cast<Float>((value_of(low) + value_of(low + 1)) / 2);
      values.insert(values.end(), {exact, std::nextafter(middle, exact), middle, std::nextafter(middle, 2 * middle)});
      for (const int bits : {low, low, low + low % 2, low + 1}) expected.push_back(bits);
    }
  }
  const auto round = Operator::expression("float16(x).bits");
  CHECK(first_difference(mapped<std::uint16_t>(round, values), expected) == -1);
  CHECK((mapped<std::uint16_t>(round, std::vector<Float>{NAN})[0] & 0x7fff) > kInfinity);
}

}  // namespace

TEST_CASE("standard functions take complex numbers, integers and mixed types") {
  check_facts("#include <algorithm>\n#include <cmath>\n#include <complex>\n#include <cstring>\n",
              {{"std::abs(z)", 5},
               {"std::sqrt(z).real()", 2},
               {"std::log(std::exp(z)).real()", 3},
               {"std::pow(z, 2.0f).real() / 7", -1},
               {"std::abs(-i) + std::abs(-x)", 7},
               {"std::sqrt(3 * i) + floor(i)", 6},
               {"std::fmod(x, i) + std::copysign(i, -x)", -2},
               {"fmax(x, 4.5) + std::fdim(x, i)", 5.5},
               {"std::hypot(x, 3.0f, 12.0f)", 13},
               {"std::isnormal(x) + std::ilogb(x)", 3},
               {"M_SQRT2 * M_SQRT1_2 + std::exp(M_LN2)", 3},
               {"std::min({5, i, 4}) + *std::max_element(a, a + 3)", 7},
               {"std::sort(a, a + 3), 100 * a[0] + 10 * a[1] + a[2]", 134},
               {"std::strlen(\"kiln\" + i) + (std::strcmp(\"ab\", \"b\") < 0) + (memcmp(a, &i, 4) == 0)", 3}});
}

TEST_CASE("standard functions are not ambiguous after using namespace std") {
  check_facts("#include <cmath>\n#include <complex>\nusing namespace std;\n",
              {{"abs(z) + abs(-i)", 8}, {"sqrt(x) + sqrtf(x) + sqrt(z).imag()", 5}, {"pow(i, 2) + min(i, 7)", 12}});
}

TEST_CASE("floats and doubles round to the nearest float16, ties to even") {
  check_rounding<float>();
  check_rounding<double>();
}

TEST_CASE("every float16 widens exactly") {
  std::vector<std::uint16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  const std::vector<float> widened = mapped<float>(Operator::expression("float(__builtin_bit_cast(float16, x))"), all);
  const auto is_right = [&](int bits) {
    const int magnitude = bits & 0x7fff;
    if (magnitude > kInfinity) return std::isnan(widened[bits]);
    const bool same_sign = std::signbit(widened[bits]) == (bits >= 0x8000);
    return same_sign && (magnitude == kInfinity ? std::isinf(widened[bits]) : widened[bits] == value_of(bits));
  };
  CHECK(std::ranges::find_if_not(all, is_right) - all.begin() == std::ssize(all));
}
