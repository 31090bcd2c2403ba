// Complex numbers with the interface of std::complex. They compare as NumPy's do: by real part, then imaginary.
#pragma once

#include "kiln/jit/convert.hpp"

namespace kiln::jit {

template <class T>
struct Complex {
  using kiln_generated = void;

  Complex() = default;
  KILN_INLINE Complex(T real_part, T imaginary_part) : re(real_part), im(imaginary_part) {}
  template <class U>
    requires requires(U number) { static_cast<T>(number); }
  KILN_INLINE Complex(const U& real_part) : re(static_cast<T>(real_part)), im(0) {}
  template <class U>
  KILN_INLINE Complex(const Complex<U>& other) : re(T(other.re)), im(T(other.im)) {}

  KILN_INLINE T real() const { return re; }
  KILN_INLINE T imag() const { return im; }

  friend KILN_INLINE T real(Complex z) { return z.re; }
  friend KILN_INLINE T imag(Complex z) { return z.im; }
  friend KILN_INLINE T norm(Complex z) { return z.re * z.re + z.im * z.im; }
  friend KILN_INLINE T abs(Complex z) { return hypot(z.re, z.im); }
  friend KILN_INLINE T arg(Complex z) { return atan2(z.im, z.re); }
  friend KILN_INLINE Complex conj(Complex z) { return {z.re, -z.im}; }
  friend KILN_INLINE Complex exp(Complex z) { return {::exp(z.re) * ::cos(z.im), ::exp(z.re) * ::sin(z.im)}; }
  friend KILN_INLINE Complex log(Complex z) { return {::log(abs(z)), arg(z)}; }

  friend KILN_INLINE Complex operator-(Complex z) { return {-z.re, -z.im}; }
  friend KILN_INLINE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend KILN_INLINE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend KILN_INLINE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  // Scaled by the divisor's larger part, so that its square cannot overflow.
  friend KILN_INLINE Complex operator/(Complex a, Complex b) {
    const T scale = fmax(fabs(b.re), fabs(b.im));
    if (scale == 0) return {a.re / scale, a.im / scale};
    const Complex unit(b.re / scale, b.im / scale);
    const Complex product = a * conj(unit);
    return {product.re / norm(unit) / scale, product.im / norm(unit) / scale};
  }
  KILN_INLINE Complex& operator+=(Complex other) { return *this = *this + other; }
  KILN_INLINE Complex& operator-=(Complex other) { return *this = *this - other; }
  KILN_INLINE Complex& operator*=(Complex other) { return *this = *this * other; }
  KILN_INLINE Complex& operator/=(Complex other) { return *this = *this / other; }

  friend KILN_INLINE bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  friend KILN_INLINE bool operator<(Complex a, Complex b) {
    return a.re == b.re ? a.im < b.im : a.re < b.re && a.im == a.im && b.im == b.im;
  }
  friend KILN_INLINE bool operator<=(Complex a, Complex b) { return a < b || a == b; }
  friend KILN_INLINE bool operator>(Complex a, Complex b) { return b < a; }
  friend KILN_INLINE bool operator>=(Complex a, Complex b) { return b <= a; }

  T re;
  T im;
};

}  // namespace kiln::jit

namespace kiln_user {
using complex64 = kiln::jit::Complex<float>;
using complex128 = kiln::jit::Complex<double>;
}  // namespace kiln_user
