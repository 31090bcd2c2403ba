// What operator code may use without including anything, the same on both targets: the fixed-width integers, the math
// functions and their constants, CUDA's atomics and common intrinsics, and `assert`.
#pragma once

#ifdef __CUDACC_RTC__
#include "kiln/jit/std_on_device.hpp"
#else
#include "kiln/jit/cuda_on_host.hpp"
#endif
#include "kiln/jit/fault.hpp"

// The C library's would end the process on the host.
#undef assert
#define assert(...) KILN_CHECK((__VA_ARGS__), #__VA_ARGS__)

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
