// Conversion between item types.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln::jit {

template <class T>
struct Bare {
  using type = T;
};
template <class T>
struct Bare<const T> : Bare<T> {};
template <class T>
struct Bare<T&> : Bare<T> {};
template <class T>
using Plain = typename Bare<T>::type;

template <class T, class... Among>
constexpr bool one_of = (same<T, Among> || ...);

template <class T>
concept Signed = one_of<T, char, signed char, short, int, long, long long>;
template <class T>
concept Unsigned = one_of<T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>;
template <class T>
concept Integer = Signed<T> || Unsigned<T>;

template <class T>
concept Lanes = requires { T::kiln_lanes; };

// A class that Kiln generated from a descriptor, and one that the user's source defined for itself.
template <class T>
concept Generated = requires { typename T::kiln_generated; };
template <class T>
concept Foreign = (__is_class(T) || __is_union(T)) && !Generated<T>;

// Whether the user's type U may stand for the item type T. Nothing but the size of a foreign class can be checked.
template <class U, class T>
concept StandsFor = same<U, T> || (sizeof(U) == sizeof(T) &&
                                   ((Foreign<U> && Generated<T>) || (Signed<U> && Signed<T>) ||
                                    (Unsigned<U> && Unsigned<T>) || (same<U, char> && same<T, unsigned char>)));

template <class T>
KILN_INLINE const T& at(const void* bytes, int offset = 0) {
  return *reinterpret_cast<const T*>(static_cast<const char*>(bytes) + offset);
}

// A float of any width.
template <class T>
concept Real = one_of<T, float, double> || (Generated<T> && requires(T half) { T::round(half); });

// C++ leaves a float that is out of an integer's range undefined. This saturates, and turns NaN into 0.
template <class To, class From>
KILN_INLINE To saturate(From x) {
  constexpr To most = ~0ULL >> (64 - 8 * sizeof(To) + Signed<To>);
  constexpr To least = Signed<To> ? -most - 1 : 0;
  return x != x ? To(0) : x <= From(least) ? least : x >= From(most) ? most : To(x);
}

template <class To, class From>
KILN_INLINE To convert(const From& from) {
  if constexpr (same<To, From>) {
    return from;
  } else if constexpr (Integer<To> && Real<From>) {
    return saturate<To, If<same<From, double>, double, float>>(from);
  } else if constexpr (Foreign<From> && StandsFor<From, To>) {
    return __builtin_bit_cast(To, from);
  } else {
    constexpr bool aggregate = requires { typename To::kiln_fields; };
    static_assert(!aggregate, "the operator's result is not of the struct type that is needed here");
    return static_cast<To>(from);
  }
}

// Whether every value of From is one of To. It leaves types that are not real numbers to `convert`.
template <class To, class From>
constexpr bool holds() {
  constexpr bool whole = Integer<From> || same<From, bool>;
  if constexpr (same<To, From> || same<From, bool>) {
    return true;
  } else if constexpr (Lanes<To> && Lanes<From>) {
    return holds<typename To::Lane, typename From::Lane>();
  } else if constexpr (Integer<To> && whole) {
    return Signed<To> == Signed<From> ? sizeof(To) >= sizeof(From) : Signed<To> && sizeof(To) > sizeof(From);
  } else if constexpr (Real<To> && (whole || Real<From>)) {
    return sizeof(To) > sizeof(From);
  } else if constexpr (requires(To z) { z.imag(); }) {
    return sizeof(To) >= sizeof(From) && (requires(From z) { z.imag(); } || holds<decltype(To::re), From>());
  } else {
    return !Integer<To> && !same<To, bool>;
  }
}

// Converts an operator's result. If Kiln `Guessed` the type To, the compiler confirms here that nothing is lost.
template <class To, bool Guessed, class From>
KILN_INLINE To convert_result(const From& from) {
  static_assert(
      !Guessed || holds<To, From>(),
      "Kiln cannot tell which type this operator yields: give the iterator its type, or declare the operator's");
  return convert<To>(from);
}

// A generated struct lists its fields as `kiln_fields`.
template <class T, int Offset>
struct Field {
  using Type = T;
  static constexpr int offset = Offset;
};
template <class... Each>
struct Fields {};

template <class T, int N>
using Array = T[N];
template <class T>
using Address = T*;

}  // namespace kiln::jit

#ifdef __CUDACC_RTC__
#define KILN_OFFSET_OF(T, field) __INTADDR__(&static_cast<T*>(nullptr)->field)
#else
#define KILN_OFFSET_OF(T, field) __builtin_offsetof(T, field)
#endif
