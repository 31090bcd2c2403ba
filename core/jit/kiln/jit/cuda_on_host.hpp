// CUDA's keywords, extra math functions, intrinsics and atomics, for operators that run on the CPU.
#pragma once

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

// For floats these ignore a NaN, as CUDA's do.
template <class A, class B>
auto min(A a, B b) -> decltype(a + b) {
  const decltype(a + b) x = a, y = b;
  return y < x || x != x ? y : x;
}
template <class A, class B>
auto max(A a, B b) -> decltype(a + b) {
  const decltype(a + b) x = a, y = b;
  return x < y || x != x ? y : x;
}

inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return normcdf(x); }
inline float norm3df(float x, float y, float z) { return hypotf(hypotf(x, y), z); }
inline double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __fdividef(float x, float y) { return x / y; }
inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }

// The C library declares these names for itself.
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define sinpi(x) sin(M_PI*(x))
#define cospi(x) cos(M_PI*(x))
#define sinpif(x) float(sinpi(x))
#define cospif(x) float(cospi(x))

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __umulhi(unsigned x, unsigned y) { return uint64_t{x} * y >> 32; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __uint128_t{x} * y >> 64; }
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

template <class T>
T __ldg(const T* address) {
  return *address;
}

// Atomic, because calls on several threads may share the memory.
#define KILN_ATOMIC(name, next, ...)                                                                      \
  template <class T>                                                                                      \
  T name(T* address, __VA_ARGS__) {                                                                       \
    T old, wanted;                                                                                        \
    __atomic_load(address, &old, __ATOMIC_RELAXED);                                                       \
    do wanted = (next);                                                                                   \
    while (!__atomic_compare_exchange(address, &old, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
    return old;                                                                                           \
  }
KILN_ATOMIC(atomicAdd, old + value, decltype(T()) value)
KILN_ATOMIC(atomicSub, old - value, decltype(T()) value)
KILN_ATOMIC(atomicExch, value, decltype(T()) value)
KILN_ATOMIC(atomicMin, value < old ? value : old, decltype(T()) value)
KILN_ATOMIC(atomicMax, value > old ? value : old, decltype(T()) value)
KILN_ATOMIC(atomicAnd, (old & value), decltype(T()) value)
KILN_ATOMIC(atomicOr, old | value, decltype(T()) value)
KILN_ATOMIC(atomicXor, old ^ value, decltype(T()) value)
KILN_ATOMIC(atomicInc, old >= limit ? 0 : old + 1, decltype(T()) limit)
KILN_ATOMIC(atomicDec, old == 0 || old > limit ? limit : old - 1, decltype(T()) limit)
KILN_ATOMIC(atomicCAS, old == expected ? value : old, decltype(T()) expected, decltype(T()) value)
#undef KILN_ATOMIC
