// 16-bit floats. They turn into float wherever a number is wanted, so arithmetic and math functions run in float.
//
// The three conversions of float16 are inline PTX, because cuda::ptx has no `cvt`. cuda_fp16.h wraps the very same
// instructions, but it would add about 10 ms to each unit that has a 16-bit float, where an empty unit takes 18 ms with
// NVRTC 13.0. It would also declare names such as `half` in front of every user's operator.
#pragma once

#include "kiln/jit/convert.hpp"
#ifndef __CUDACC_RTC__
#include "kiln/jit/half_on_host.hpp"
#endif

namespace kiln::jit {

template <bool Brain>
struct Half {
  using kiln_generated = void;
  static constexpr unsigned short kInfinityBits = Brain ? 0x7f80 : 0x7c00;

  Half() = default;
  KILN_INLINE Half(float value) : bits(round(value)) {}
  template <class T>
    requires(!Brain && same<T, double>)
  KILN_INLINE Half(T value) {
#ifdef __CUDACC_RTC__
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
#else
    bits = to_float16_bits(value);
#endif
  }
  KILN_INLINE Half(const Half<!Brain>& other) : Half(float(other)) {}

  KILN_INLINE operator float() const {
    if constexpr (Brain) return __builtin_bit_cast(float, unsigned(bits) << 16);
#ifdef __CUDACC_RTC__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    return from_float16_bits(bits);
#endif
  }

  KILN_INLINE Half& operator+=(float other) { return *this = float(*this) + other; }
  KILN_INLINE Half& operator-=(float other) { return *this = float(*this) - other; }
  KILN_INLINE Half& operator*=(float other) { return *this = float(*this) * other; }
  KILN_INLINE Half& operator/=(float other) { return *this = float(*this) / other; }

  // To nearest, ties to even.
  static KILN_INLINE unsigned short round(float value) {
    if constexpr (Brain) {
      const unsigned all = __builtin_bit_cast(unsigned, value);
      return value != value ? 0x7fff : (all + 0x7fff + (all >> 16 & 1)) >> 16;
    }
#ifdef __CUDACC_RTC__
    unsigned short rounded;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
    return rounded;
#else
    return to_float16_bits(value);
#endif
  }

  unsigned short bits;
};

}  // namespace kiln::jit

namespace kiln_user {
using float16 = kiln::jit::Half<false>;
using bfloat16 = kiln::jit::Half<true>;
}  // namespace kiln_user
