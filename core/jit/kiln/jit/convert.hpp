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

template <class To, class From>
KILN_INLINE To convert(const From& from) {
  if constexpr (same<To, From>) {
    return from;
  } else if constexpr (Foreign<From> && StandsFor<From, To>) {
    return __builtin_bit_cast(To, from);
  } else {
    constexpr bool aggregate = requires { typename To::kiln_fields; };
    static_assert(!aggregate, "the operator's result is not of the struct type that is needed here");
    return static_cast<To>(from);
  }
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
