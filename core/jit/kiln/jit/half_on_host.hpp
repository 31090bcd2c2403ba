// Converts IEEE 754 half-precision floats on the CPU. It uses plain integers and floats, because C++ compilers do not
// all have _Float16. A float16 has a sign bit, 5 bits of exponent with a bias of 15, and 10 bits of fraction.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln::jit {

// The conversion is exact. A NaN keeps its payload and becomes quiet.
KILN_INLINE float from_float16_bits(unsigned short bits) {
  const unsigned sign = (bits & 0x8000U) << 16;
  const unsigned magnitude = bits & 0x7fffU;
  unsigned result = (magnitude << 13) + ((127U - 15) << 23);  // A normal number only needs float's bias.
  if (magnitude >= 0x7c00) result |= magnitude > 0x7c00 ? 0x7fc00000U : 0x7f800000U;
  if (magnitude < 0x400)
    result = __builtin_bit_cast(unsigned, static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  return __builtin_bit_cast(float, sign | result);
}

// Rounds a float or a double once, to nearest with ties to even, whatever the thread's rounding mode is.
template <class Float>
KILN_INLINE unsigned short to_float16_bits(Float value) {
  using Bits = Word<sizeof(Float)>;
  constexpr int kWidth = 8 * sizeof(Float);
  constexpr int kFraction = kWidth == 32 ? 23 : 52;
  constexpr int kBias = kWidth == 32 ? 127 : 1023;
  constexpr int kDropped = kFraction - 10;
  constexpr Bits kOne = Bits{1} << kFraction;  // the lowest bit of the exponent
  const auto shift_rounded = [](Bits x, int by) { return (x + (Bits{1} << (by - 1)) - 1 + (x >> by & 1)) >> by; };

  const Bits all = __builtin_bit_cast(Bits, value);
  const Bits sign = all >> (kWidth - 16) & 0x8000;
  const Bits magnitude = all << 1 >> 1;
  const int exponent = static_cast<int>(magnitude >> kFraction) - kBias;
  Bits result = 0;  // Anything under half of the least subnormal is zero.
  if (exponent > 15) {
    const bool is_nan = magnitude > (2 * kBias + 1) * kOne;
    result = is_nan ? 0x7e00 | (magnitude >> kDropped & 0x3ff) : 0x7c00;
  } else if (exponent >= -14) {
    // Rounding up may carry into the exponent, which gives the next power of two, or infinity.
    result = shift_rounded(magnitude - (kBias - 15) * kOne, kDropped);
  } else if (exponent >= -25) {
    // A subnormal spells out the leading 1, and has less room for the fraction.
    result = shift_rounded(magnitude % kOne + kOne, kDropped - 14 - exponent);
  }
  return static_cast<unsigned short>(sign | result);
}

}  // namespace kiln::jit
