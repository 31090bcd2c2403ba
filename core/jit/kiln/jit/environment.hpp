// What operator code may use without including anything, the same on both targets: the fixed-width integers, the math
// functions and their constants, and CUDA's atomics and common intrinsics.
#pragma once

#ifdef __CUDACC_RTC__
#include "kiln/jit/std_on_device.hpp"
#else
#include "kiln/jit/cuda_on_host.hpp"
#endif

// 64-bit integers are `long long`, which CUDA's atomics take.
namespace kiln_user {
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;

using int8 = int8_t;
using int16 = int16_t;
using int32 = int32_t;
using int64 = int64_t;
using uint8 = uint8_t;
using uint16 = uint16_t;
using uint32 = uint32_t;
using uint64 = uint64_t;
using float32 = float;
using float64 = double;
}  // namespace kiln_user
