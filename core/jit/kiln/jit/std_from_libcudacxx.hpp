// The small standard headers on the GPU, in full: libcu++'s under their standard names, and what those lack.
#pragma once

#if __has_include(<cuda/std/algorithm>)
#include <cuda/std/algorithm>
#else
#include <cuda/std/__algorithm_>
#endif
#include <cuda/std/climits>
#include <cuda/std/cmath>
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/cstdlib>
#include <cuda/std/cstring>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

// A name that is declared in `std` itself would hide all of libcu++'s overloads, such as those for std::complex. So
// only names that libcu++ lacks, or has for too few types, are declared there.
namespace std {
using namespace ::cuda::std;
}

namespace kiln::jit {
template <class... Numbers>
concept NeedPromotion =
    (::cuda::std::is_arithmetic_v<Numbers> && ...) && !(::cuda::std::is_same_v<Numbers, float> && ...) &&
    !(::cuda::std::is_same_v<Numbers, double> && ...);
}

// CUDA's math functions take floats or doubles alone. The standard's also take integers and mixed types, as doubles.
// The name is repeated in `kiln_user`, so that after `using namespace std` a call does not find libcu++'s copy as well.
#define KILN_PROMOTING(name)                                           \
  template <class... Numbers>                                          \
    requires ::kiln::jit::NeedPromotion<Numbers...>                    \
  auto name(Numbers... x)->decltype(name(static_cast<double>(x)...)) { \
    return name(static_cast<double>(x)...);                            \
  }                                                                    \
  namespace kiln_user {                                                \
  using ::name;                                                        \
  }
// Most also have a name for floats, such as sqrtf.
#define KILN_MATH(name) \
  KILN_PROMOTING(name) namespace kiln_user { using ::name##f; }

// CUDA has only the form with two arguments.
template <class X, class Y, class Z>
auto hypot(X x, Y y, Z z) -> decltype(::cuda::std::hypot(x, y, z)) {
  return ::cuda::std::hypot(x, y, z);
}

// clang-format off
KILN_PROMOTING(isfinite) KILN_PROMOTING(isinf) KILN_PROMOTING(isnan) KILN_PROMOTING(signbit)
KILN_MATH(acos) KILN_MATH(acosh) KILN_MATH(asin) KILN_MATH(asinh) KILN_MATH(atan) KILN_MATH(atan2) KILN_MATH(atanh)
KILN_MATH(cbrt) KILN_MATH(ceil) KILN_MATH(copysign) KILN_MATH(cos) KILN_MATH(cosh) KILN_MATH(erf) KILN_MATH(erfc)
KILN_MATH(exp) KILN_MATH(exp2) KILN_MATH(expm1) KILN_MATH(fabs) KILN_MATH(fdim) KILN_MATH(floor) KILN_MATH(fma)
KILN_MATH(fmax) KILN_MATH(fmin) KILN_MATH(fmod) KILN_MATH(hypot) KILN_MATH(ilogb) KILN_MATH(lgamma) KILN_MATH(llrint)
KILN_MATH(llround) KILN_MATH(log) KILN_MATH(log10) KILN_MATH(log1p) KILN_MATH(log2) KILN_MATH(logb) KILN_MATH(lrint)
KILN_MATH(lround) KILN_MATH(nearbyint) KILN_MATH(nextafter) KILN_MATH(pow) KILN_MATH(remainder) KILN_MATH(rint)
KILN_MATH(round) KILN_MATH(sin) KILN_MATH(sinh) KILN_MATH(sqrt) KILN_MATH(tan) KILN_MATH(tanh) KILN_MATH(tgamma)
KILN_MATH(trunc)
// clang-format on
#undef KILN_MATH
#undef KILN_PROMOTING

                                    constexpr size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}
constexpr int strncmp(const char* a, const char* b, size_t most) {
  for (; most > 0; ++a, ++b, --most) {
    if (*a != *b || *a == 0) return static_cast<unsigned char>(*a) - static_cast<unsigned char>(*b);
  }
  return 0;
}
constexpr int strcmp(const char* a, const char* b) { return strncmp(a, b, ~size_t{0}); }

namespace kiln_user {
using ::abs, ::frexp, ::labs, ::ldexp, ::llabs, ::memcpy, ::memset, ::modf, ::remquo, ::scalbln, ::scalbn;
using ::std::div, ::std::fpclassify, ::std::isnormal, ::std::lerp, ::std::memchr, ::std::memcmp, ::std::memmove;
using ::std::isgreater, ::std::isgreaterequal, ::std::isless, ::std::islessequal, ::std::islessgreater,
    ::std::isunordered;
}  // namespace kiln_user

namespace std {
using ::copysign, ::erf, ::erfc, ::fdim, ::fma, ::fmod, ::modf, ::nan, ::remainder, ::remquo;
using ::printf, ::strcmp, ::strlen, ::strncmp;

// A heap sort needs neither recursion nor memory.
template <class Iterator, class Less = ::cuda::std::less<>>
constexpr void sort(Iterator first, Iterator last, Less less = {}) {
  ::cuda::std::make_heap(first, last, less);
  ::cuda::std::sort_heap(first, last, less);
}
}  // namespace std

#define HUGE_VAL double(INFINITY)
#define HUGE_VALF INFINITY
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.31830988618379067154
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_TRUE_MIN 0x1p-149f
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_TRUE_MIN 0x1p-1074
