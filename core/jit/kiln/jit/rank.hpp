// The rank of a key is an unsigned integer of at most 64 bits that orders as the key does under KILN_LESS in a sort.
// Equivalent keys have one rank: so do the two zeros of a float, and so do all NaNs, which come last. The rank of a
// struct or a vector is those of its numbers side by side, with the first one highest.
#pragma once

#include "kiln/jit/builtins.hpp"

namespace kiln::jit {

// It works on the bits, because a processor can be set to treat denormal numbers as zero. `Infinity` is the bits of the
// type's infinity.
template <class Bits, Bits Infinity>
KILN_INLINE Bits rank_of_float(Bits bits) {
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  const Bits magnitude = bits & ~kSign;
  // A negative number has all its bits flipped, so that a larger magnitude comes first.
  const Bits ordered = bits > kSign ? Bits(~bits) : Bits(bits | kSign);
  return magnitude > Infinity ? Bits(~Bits{0}) : ordered;
}

template <class T, class Bits = Word<sizeof(T)>>
KILN_INLINE Bits rank_of_number(const T& number) {
  if constexpr (same<T, bool>) {
    return at<unsigned char>(&number) != 0;
  } else if constexpr (Integer<T>) {
    return Signed<T> ? Bits(number) ^ Bits { 1 } << (8 * sizeof(T) - 1) : Bits(number);
  } else if constexpr (same<T, float>) {
    return rank_of_float<Bits, 0x7f800000>(__builtin_bit_cast(Bits, number));
  } else if constexpr (same<T, double>) {
    return rank_of_float<Bits, 0x7ff0000000000000>(__builtin_bit_cast(Bits, number));
  } else if constexpr (Real<T>) {
    return rank_of_float<Bits, T::kInfinityBits>(number.bits);
  } else {
    // Complex numbers with a NaN come last: first those that have a real part, then those that have an imaginary one.
    // No real part has any of the three highest ranks, so those are free to mark them.
    constexpr Bits kNan = ~0U;
    const Bits real = rank_of_number(number.re);
    const Bits imaginary = rank_of_number(number.im);
    if (real == kNan) return (kNan - (imaginary != kNan)) << 32 | imaginary;
    return imaginary == kNan ? (kNan - 2) << 32 | real : real << 32 | imaginary;
  }
}

template <bool Descending, class T>
KILN_INLINE unsigned long long rank_of(const T& key) {
  unsigned long long rank = 0;
  auto append = [&](const auto& number, const auto&) {
    const auto part = rank_of_number(number);
    if constexpr (sizeof part < sizeof rank) rank <<= 8 * sizeof part;
    rank |= Descending ? decltype(part)(~part) : part;
    return true;
  };
  builtin::all_pairs(key, key, append);
  return rank;
}

}  // namespace kiln::jit

#define KILN_DEFINE_RANK(P, T, descending)                        \
  template <>                                                     \
  unsigned long long kiln::link::rank<P>(const void* key) {       \
    return jit::rank_of<descending>(*static_cast<const T*>(key)); \
  }
