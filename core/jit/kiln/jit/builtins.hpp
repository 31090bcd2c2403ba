// The built-in operators. Core has checked that each has a meaning for T, and has converted both arguments to it.
// Integers wrap and divide by zero to 0, and NaN spreads through minimum and maximum, all as in NumPy.
#pragma once

#include "kiln/jit/convert.hpp"

namespace kiln::jit::builtin {

template <class T>
using Wrapping = If<Integer<T>, If<sizeof(T) == 8, unsigned long long, unsigned>, T>;

// Core converts both arguments to __int128 where no 64-bit type holds them, or their result.
template <class T>
concept Whole = Integer<T> || (sizeof(T) == 16 && !__is_class(T));

template <class T>
constexpr bool array = false;
template <class T, int N>
constexpr bool array<T[N]> = true;

// Whether `test` holds for each pair of corresponding numbers. It stops at the first that fails.
template <class T, class Test>
KILN_INLINE bool all_pairs(const T& a, const T& b, Test& test);

template <class... F, class Test>
KILN_INLINE bool all_fields(Fields<F...>, const void* a, const void* b, Test& test) {
  return (all_pairs(at<typename F::Type>(a, F::offset), at<typename F::Type>(b, F::offset), test) && ...);
}

template <class T, class Test>
KILN_INLINE bool all_pairs(const T& a, const T& b, Test& test) {
  if constexpr (requires { typename T::kiln_fields; }) {
    return all_fields(typename T::kiln_fields{}, &a, &b, test);
  } else if constexpr (array<T>) {
    for (unsigned long i = 0; i < sizeof a / sizeof a[0]; ++i) {
      if (!all_pairs(a[i], b[i], test)) return false;
    }
    return true;
  } else if constexpr (Lanes<T>) {
    return all_pairs(at<typename T::Lane[T::kiln_lanes]>(&a), at<typename T::Lane[T::kiln_lanes]>(&b), test);
  } else {
    return test(a, b);
  }
}

template <class T>
KILN_INLINE bool equal_to(const T& a, const T& b) {
  auto test = [](const auto& x, const auto& y) { return x == y; };
  return all_pairs(a, b, test);
}

template <class T>
KILN_INLINE bool is_nan(const T& x) {
  return !(x == x);
}

// The order of sorting: NaN is above every number, and complex numbers with a NaN part go by the parts that they have.
template <class T>
KILN_INLINE bool number_before(const T& a, const T& b) {
  if constexpr (requires { a.imag(); }) {
    if (is_nan(a.real()) != is_nan(b.real())) return is_nan(b.real());
    if (is_nan(a.imag()) != is_nan(b.imag())) return is_nan(b.imag());
    return a.real() < b.real() || (!(b.real() < a.real()) && a.imag() < b.imag());
  } else if constexpr (Integer<T>) {
    return a < b;
  } else {
    return !(a >= b) && !is_nan(a);
  }
}

// Compares field by field. `Sorting` picks the order above over C++'s.
template <bool Sorting, bool OrEqual, class T>
KILN_INLINE bool before(const T& a, const T& b) {
  bool result = OrEqual;
  auto tied = [&](const auto& x, const auto& y) {
    if constexpr (Sorting) {
      result = OrEqual ? !number_before(y, x) : number_before(x, y);
      return !number_before(x, y) && !number_before(y, x);
    } else {
      result = OrEqual ? x <= y : x < y;
      return x == y;
    }
  };
  all_pairs(a, b, tied);
  return result;
}

#define KILN_COMPARISON(name, expression)         \
  template <bool Sorting, class T>                \
  KILN_INLINE bool name(const T& a, const T& b) { \
    return expression;                            \
  }

KILN_COMPARISON(equal_to, equal_to(a, b))
KILN_COMPARISON(not_equal_to, !equal_to(a, b))
KILN_COMPARISON(less, (before<Sorting, false>(a, b)))
KILN_COMPARISON(greater, (before<Sorting, false>(b, a)))
KILN_COMPARISON(less_equal, (before<Sorting, true>(a, b)))
KILN_COMPARISON(greater_equal, (before<Sorting, true>(b, a)))
KILN_COMPARISON(logical_and, a != T(0) && b != T(0))
KILN_COMPARISON(logical_or, a != T(0) || b != T(0))

template <bool, class T>
KILN_INLINE bool logical_not(const T& a) {
  return a == T(0);
}

template <bool, class T>
KILN_INLINE T identity(const T& a) {
  return a;
}

template <class T>
KILN_INLINE T quotient(const T& a, const T& b) {
  if constexpr (Whole<T>) {
    if (b == 0) return 0;
    if (Signed<T> && b == T(-1)) return T(0 - Wrapping<T>(a));
  }
  return T(a / b);
}

// Arithmetic, which works lane by lane on vectors. A unary operator ignores `b`.
#define KILN_ARITHMETIC(name, expression)                                                       \
  template <bool, class T>                                                                      \
  KILN_INLINE T name(const T& a, const T& b = T()) {                                            \
    if constexpr (Lanes<T>) {                                                                   \
      return T::lanewise(a, b, [](const auto& x, const auto& y) { return name<false>(x, y); }); \
    } else {                                                                                    \
      return static_cast<T>(expression);                                                        \
    }                                                                                           \
  }

KILN_ARITHMETIC(plus, Wrapping<T>(a) + Wrapping<T>(b))
KILN_ARITHMETIC(minus, Wrapping<T>(a) - Wrapping<T>(b))
KILN_ARITHMETIC(multiplies, Wrapping<T>(a) * Wrapping<T>(b))
KILN_ARITHMETIC(divides, quotient(a, b))
KILN_ARITHMETIC(modulus, b == 0 || (Signed<T> && b == T(-1)) ? 0 : a % b)
KILN_ARITHMETIC(negate, -Wrapping<T>(a))
KILN_ARITHMETIC(bit_and, (a & b))
KILN_ARITHMETIC(bit_or, a | b)
KILN_ARITHMETIC(bit_xor, a ^ b)
KILN_ARITHMETIC(bit_not, (same<T, bool> ? !a : ~Wrapping<T>(a)))
KILN_ARITHMETIC(minimum, a <= b || is_nan(a) ? a : b)
KILN_ARITHMETIC(maximum, a >= b || is_nan(a) ? a : b)

}  // namespace kiln::jit::builtin
