#include <cmath>
#include <cstdlib>
#include <optional>

#include "kiln/scan.hpp"
#include "support/apply.hpp"

using namespace test;

namespace {

using Complex = std::complex<double>;

// What the built-in gives to a complex output, for numbers that every type holds exactly, or nothing if it has no
// meaning for the type.
std::optional<double> expected(kiln_builtin kind, kiln_scalar scalar, int a, int b) {
  const bool boolean = scalar == KILN_BOOL;
  const bool integer = scalar <= KILN_UINT64;
  const auto only_if = [](bool meaningful, double result) { return meaningful ? std::optional(result) : std::nullopt; };
  const int bits = 8 * static_cast<int>(Type(scalar).size());
  const auto wrapped = [&](int value) {
    return value < 0 && integer && scalar >= KILN_UINT8 ? std::ldexp(1, bits) + value : value;
  };
  switch (kind) {
    case KILN_PLUS: return boolean ? a | b : a + b;
    case KILN_MINUS: return only_if(!boolean, a - b);
    case KILN_MULTIPLIES: return a * b;
    case KILN_DIVIDES:
      return only_if(!boolean, integer ? a / b : static_cast<double>(a) / b);  // NOLINT(bugprone-integer-division)
    case KILN_MODULUS: return only_if(integer && !boolean, a % b);
    case KILN_NEGATE: return only_if(!boolean, -a);
    case KILN_EQUAL_TO: return a == b;
    case KILN_NOT_EQUAL_TO: return a != b;
    case KILN_GREATER: return a > b;
    case KILN_LESS: return a < b;
    case KILN_GREATER_EQUAL: return a >= b;
    case KILN_LESS_EQUAL: return a <= b;
    case KILN_LOGICAL_AND: return a != 0 && b != 0;
    case KILN_LOGICAL_OR: return a != 0 || b != 0;
    case KILN_LOGICAL_NOT: return a == 0;
    case KILN_BIT_AND: return only_if(integer, a & b);
    case KILN_BIT_OR: return only_if(integer, a | b);
    case KILN_BIT_XOR: return only_if(integer, a ^ b);
    case KILN_BIT_NOT: return only_if(integer, boolean ? 1 - a : wrapped(~a));
    case KILN_IDENTITY: return a;
    case KILN_MINIMUM: return std::min(a, b);
    case KILN_MAXIMUM: return std::max(a, b);
  }
  return std::nullopt;
}

void check_builtin(kiln_builtin kind, kiln_scalar scalar) {
  const std::vector<int> a = scalar == KILN_BOOL ? std::vector{0, 1, 1} : std::vector{0, 7, 4};
  const std::vector<int> b = scalar == KILN_BOOL ? std::vector{1, 1, 1} : std::vector{1, 2, 4};
  const bool unary = kind == KILN_NEGATE || kind == KILN_LOGICAL_NOT || kind == KILN_BIT_NOT || kind == KILN_IDENTITY;
  const auto left = upload(a);
  const auto right = upload(b);
  const Iterator second = Iterator::transform(right.data(), KILN_IDENTITY, scalar);
  const Buffer<Complex> out(on(), 3);
  const auto run = [&] {
    on().run("transform", Iterator::transform(left.data(), KILN_IDENTITY, scalar), out.data(), 3, kind,
             unary ? kiln::Arg() : second);
  };
  CAPTURE(kind, Type(scalar).name());
  if (!expected(kind, scalar, 1, 1)) return expect_error(KILN_ERROR_TYPE, {"no meaning", Type(scalar).name()}, run);
  run();
  for (int i = 0; i < 3; ++i) CHECK(out.read()[i] == *expected(kind, scalar, a[i], b[i]));
}

template <class T>
std::vector<T> combined(kiln_builtin kind, const std::vector<T>& a, const std::vector<T>& b) {
  const auto left = upload(a);
  const auto right = upload(b);
  kiln::transform(on(), left.data(), right.data(), left.data(), left.size(), kind);
  return left.read();
}

}  // namespace

// Each pair is a build, so each built-in runs on a fifth of the scalars, unless KILN_TEST_EXHAUSTIVE is set. Every
// refusal is checked.
TEST_CASE("every built-in works on a scalar as in NumPy, or is refused") {
  const bool exhaustive = std::getenv("KILN_TEST_EXHAUSTIVE") != nullptr;
  for (int kind = 0; kind <= KILN_MAXIMUM; ++kind) {
    for (int scalar = 0; scalar <= KILN_COMPLEX128; ++scalar) {
      const auto pair = std::pair(static_cast<kiln_builtin>(kind), static_cast<kiln_scalar>(scalar));
      if (exhaustive || (kind + scalar) % 5 == 0 || !expected(pair.first, pair.second, 1, 1))
        check_builtin(pair.first, pair.second);
    }
  }
}

TEST_CASE("the running maximum of bool is a logical or") {
  const auto flags = upload(Bytes{0, 0, 1, 0});
  const kiln::TypedPointer bools(KILN_BOOL, flags.data());
  kiln::inclusive_scan(on(), bools, bools, 4, KILN_MAXIMUM);
  CHECK(flags.read() == Bytes{0, 0, 1, 1});
}

TEST_CASE("minimum and maximum spread NaN") {
  for (const kiln_builtin kind : {KILN_MINIMUM, KILN_MAXIMUM}) {
    const auto result = combined<float>(kind, {NAN, 1, -INFINITY}, {1, NAN, INFINITY});
    CHECK((std::isnan(result[0]) && std::isnan(result[1])));
    CHECK(result[2] == (kind == KILN_MINIMUM ? -INFINITY : INFINITY));
  }
}

TEST_CASE("integer division never traps") {
  CHECK(combined<int>(KILN_DIVIDES, {7, INT32_MIN, -7}, {0, -1, 2}) == std::vector{0, INT32_MIN, -3});
  CHECK(combined<int>(KILN_MODULUS, {7, INT32_MIN, -7}, {0, -1, 2}) == std::vector{0, 0, -1});
}

TEST_CASE("structs compare field by field, and have no arithmetic") {
  const auto numbers = upload<int>({1, 1, 2, 1});
  const auto fractions = upload<float>({0.5, 0.25, 0, 0.5});
  const Iterator pairs = Iterator::zip({numbers.data(), fractions.data()});
  const Iterator first = Iterator::permutation(pairs, Iterator::constant(0));
  const Buffer<int> out(on(), 4);
  kiln::transform(on(), pairs, first, out.data(), 4, KILN_LESS);
  CHECK(out.read() == std::vector{0, 1, 0, 0});
  kiln::transform(on(), pairs, first, out.data(), 4, KILN_EQUAL_TO);
  CHECK(out.read() == std::vector{1, 0, 0, 1});
  expect_error(KILN_ERROR_TYPE, {"plus", "Zip"}, [&] { kiln::transform(on(), pairs, first, pairs, 4, KILN_PLUS); });
}
