// The arithmetic of Python operators, which starts each of their sources. It computes what NumPy does, and is defined
// for all operands. The types int8 to uint64, complex64 and complex128 come from the operator's environment.

// Left alone, the GPU's compiler unrolls a short loop sixteen times, which doubles the registers that a kernel needs.
#ifdef __CUDACC_RTC__
#define KILN_PYTHON_UNROLL _Pragma("unroll 4")
#else
#define KILN_PYTHON_UNROLL
#endif

namespace py {

template <class T>
constexpr bool kSigned = T(-1) < T(0);
template <class T>
constexpr int kWidth = 8 * sizeof(T);

template <class To, class From>
__forceinline__ To bits(From from) {
  return __builtin_bit_cast(To, from);
}

template <class T, int Alignment>
__forceinline__ T load(const char* from) {
  if constexpr (Alignment >= alignof(T)) {
    return *(const T*)from;
  } else {
    T value;
    memcpy(&value, from, sizeof value);
    return value;
  }
}

template <class T, int Alignment>
__forceinline__ void store(char* to, T value) {
  if constexpr (Alignment >= alignof(T)) {
    *(T*)to = value;
  } else {
    memcpy(to, &value, sizeof value);
  }
}

// Integers.

template <class T>
__forceinline__ bool is_negative(T x) {
  if constexpr (kSigned<T>) return x < 0;
  return false;
}

template <class T>
__forceinline__ uint64 magnitude(T x) {
  return is_negative(x) ? 0 - uint64(x) : uint64(x);
}

// The upper word of `x` as a 128-bit integer.
template <class T>
__forceinline__ uint64 upper(T x) {
  return is_negative(x) ? ~0ULL : 0;
}

// Whether the exact sum, difference or product lies outside the 64-bit type R.
template <class R, class A, class B>
__forceinline__ bool add_overflows(A a, B b) {
  const uint64 lower = uint64(a) + uint64(b);
  return upper(a) + upper(b) + (lower < uint64(a)) != upper(R(lower));
}
template <class R, class A, class B>
__forceinline__ bool sub_overflows(A a, B b) {
  return upper(a) - upper(b) - (uint64(a) < uint64(b)) != upper(R(uint64(a) - uint64(b)));
}
template <class R, class A, class B>
__forceinline__ bool mul_overflows(A a, B b) {
  const uint64 x = a, y = b;
  return __umul64hi(x, y) + upper(a) * y + upper(b) * x != upper(R(x * y));
}

// C++'s division, except that a divisor of 0 gives 0 and the least integer divided by -1 wraps.
template <class T>
__forceinline__ T quotient(T a, T b) {
  return b == 0 ? T(0) : kSigned<T> && b == T(-1) ? T(0 - uint64(a)) : T(a / b);
}
template <class T>
__forceinline__ T remainder(T a, T b) {
  return b == 0 || (kSigned<T> && b == T(-1)) ? T(0) : T(a % b);
}

// Python's division, which rounds down.
template <class T>
__forceinline__ T floor_divide(T a, T b) {
  const T rest = remainder(a, b);
  return quotient(a, b) - (rest != 0 && is_negative(rest) != is_negative(b));
}
template <class T>
__forceinline__ T modulo(T a, T b) {
  const T rest = remainder(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? T(rest + b) : rest;
}

// The same for a uint64 and a signed integer, which have no common type. The result is the lower 64 bits.
template <class A, class B>
__forceinline__ uint64 mixed_floor_divide(A a, B b) {
  const uint64 whole = quotient(magnitude(a), magnitude(b));
  return is_negative(a) == is_negative(b) ? whole : 0 - whole - (remainder(magnitude(a), magnitude(b)) != 0);
}
template <class A, class B>
__forceinline__ uint64 mixed_modulo(A a, B b) {
  return b == 0 ? 0 : uint64(a) - mixed_floor_divide(a, b) * uint64(b);
}

// A count that is negative, or not below the width, shifts every bit out.
template <class T>
__forceinline__ T shift_left(T a, uint64 count) {
  return count < kWidth<T> ? T(uint64(a) << count) : T(0);
}
template <class T>
__forceinline__ T shift_right(T a, uint64 count) {
  return count < kWidth<T> ? T(a >> count) : T(upper(a));
}

template <class R, class A>
__forceinline__ bool shift_overflows(A a, uint64 count) {
  return count < 64 ? mul_overflows<R>(a, 1ULL << count) : a != 0;
}

__forceinline__ uint64 integer_power(uint64 base, uint64 exponent) {
  uint64 result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) result *= exponent & 1 ? base : 1;
  return result;
}

template <class R, class A>
__forceinline__ bool power_overflows(A base, uint64 exponent) {
  if (magnitude(base) <= 1) return false;
  R result = 1;
  for (; exponent != 0; --exponent, result = R(uint64(result) * uint64(base))) {
    if (mul_overflows<R>(result, base)) return true;
  }
  return false;
}

__forceinline__ uint64 gcd(uint64 a, uint64 b) {
  while (b != 0) {
    const uint64 rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

// The number of items in `range(start, stop, step)`.
__forceinline__ uint64 range_length(int64 start, int64 stop, int64 step) {
  const int64 low = step > 0 ? start : stop, high = step > 0 ? stop : start;
  return low < high ? quotient(uint64(high) - uint64(low) - 1, magnitude(step)) + 1 : 0;
}

// Where a slice starts or stops in a sequence of `length` items.
__forceinline__ int64 slice_bound(int64 bound, int64 length, int64 step) {
  const int64 least = step < 0 ? -1 : 0, from_start = bound < 0 ? bound + length : bound;
  return from_start < least ? least : from_start > length + least ? length + least : from_start;
}

// Floats. The casts keep the host from choosing the C library's functions for 64 bits.

template <class F>
__forceinline__ bool is_infinite(F x) {
  return F(fabs(x)) == F(INFINITY);
}
template <class F>
__forceinline__ bool is_finite(F x) {
  return F(fabs(x)) < F(INFINITY);
}

// Rounds towards zero, stops at the limits of T, and gives 0 for NaN.
template <class T, class F>
__forceinline__ T saturate(F x) {
  constexpr uint64 greatest = ~0ULL >> (64 - kWidth<T> + kSigned<T>);
  constexpr T least = kSigned<T> ? T(~greatest) : T(0);
  constexpr F past_greatest = F(greatest / 2 + 1) * 2;
  return x != x ? T(0) : x >= past_greatest ? T(greatest) : x <= F(least) ? least : T(x);
}

// A float that rounds to 16 bits as `x` itself would: an inexact result gets its last bit set, so it is never a tie.
template <class F>
__forceinline__ float round_to_odd(F x) {
  const float nearest = float(x);
  if (F(nearest) == x || x != x) return nearest;
  return bits<float>((bits<uint32>(nearest) - (fabs(F(nearest)) > fabs(x))) | 1);
}

template <class F>
__forceinline__ F float_modulo(F a, F b) {
  const F rest = fmod(a, b);
  return rest == 0 ? F(copysign(F(0), b)) : (b < 0) != (rest < 0) ? rest + b : rest;
}

template <class F>
__forceinline__ F float_floor_divide(F a, F b) {
  if (b == 0) return a / b;
  const F rest = fmod(a, b);
  const F whole = (a - rest) / b - F(rest != 0 && (b < 0) != (rest < 0));
  if (whole == 0) return copysign(F(0), a / b);
  const F below = floor(whole);
  return whole - below > F(0.5f) ? below + 1 : below;
}

// NumPy scales by a power of ten, rounds, and scales back. Python rounds the exact number, which differs where the
// scaling itself has rounded to a tie.
template <bool Exact, class F>
__forceinline__ F round_digits(F x, int64 digits) {
  F scale = 1;
  for (uint64 i = 0; i < magnitude(digits) && is_finite(scale); ++i) scale *= 10;
  const F scaled = digits < 0 ? x / scale : x * scale;
  F whole = rint(scaled);
  if constexpr (Exact) {
    constexpr F no_fraction = sizeof(F) == 4 ? F(1 << 24) : F(1LL << 53);
    if (!(fabs(scaled) < no_fraction)) return x;
    if (!is_finite(scale)) return whole;
    const F error = digits < 0 ? fma(-scaled, scale, x) : fma(x, scale, -scaled);
    if (fabs(scaled - whole) == F(0.5f) && error != 0) whole = copysign(scaled + F(copysign(F(0.5f), error)), x);
  }
  return digits < 0 ? whole * scale : whole / scale;
}

// Complex numbers.

// Smith's method, which is NumPy's.
template <class Z>
__forceinline__ Z complex_divide(Z a, Z b) {
  using F = decltype(a.re);
  const F real_size = fabs(b.re), imaginary_size = fabs(b.im);
  if (real_size == 0 && imaginary_size == 0) return Z(a.re / real_size, a.im / real_size);
  if (real_size >= imaginary_size) {
    const F ratio = b.im / b.re, scale = 1 / (b.re + b.im * ratio);
    return Z((a.re + a.im * ratio) * scale, (a.im - a.re * ratio) * scale);
  }
  const F ratio = b.re / b.im, scale = 1 / (b.im + b.re * ratio);
  return Z((a.re * ratio + a.im) * scale, (a.im * ratio - a.re) * scale);
}

// As in NumPy, a whole exponent below 100 is done by multiplying.
template <class Z>
__forceinline__ Z complex_power(Z base, Z exponent) {
  if (exponent == Z(0)) return Z(1);
  if (base == Z(0)) return exponent.re > 0 ? Z(0) : Z(NAN, NAN);
  if (exponent.im != 0 || !(fabs(exponent.re) < 100) || exponent.re != floor(exponent.re)) {
    return exp(exponent * log(base));
  }
  Z result = 1;
  bool is_first = true;
  for (int rest = int(fabs(exponent.re)); rest != 0; rest >>= 1, base = base * base) {
    if (rest & 1) result = is_first ? base : result * base;
    is_first = is_first && !(rest & 1);
  }
  return exponent.re < 0 ? complex_divide(Z(1), result) : result;
}

}  // namespace py
