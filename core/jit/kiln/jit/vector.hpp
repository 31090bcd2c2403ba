// Vectors of 1 to 4 lanes with CUDA's layouts. Core gives them their names in each operator that uses one.
#pragma once

#include "kiln/jit/convert.hpp"

namespace kiln::jit {

template <class T, int N>
struct VectorLanes;
template <class T>
struct VectorLanes<T, 1> {
  T x;
};
template <class T>
struct alignas(2 * sizeof(T)) VectorLanes<T, 2> {
  T x, y;
};
template <class T>
struct VectorLanes<T, 3> {
  T x, y, z;
};
template <class T>
struct alignas(widest(4 * sizeof(T))) VectorLanes<T, 4> {
  T x, y, z, w;
};

template <class T>
constexpr int lanes_of = 1;
template <Lanes T>
constexpr int lanes_of<T> = T::kiln_lanes;

template <class T>
concept VectorPart = Lanes<T> || requires(T number) { static_cast<double>(number); };

// Arithmetic between a float and lanes of integers yields floats, as it does between numbers.
template <class F, class Lane>
concept FloatBeside = one_of<F, float, double> && Integer<Lane>;

template <class T, int N>
struct Vector : VectorLanes<T, N> {
  using kiln_generated = void;
  using Lane = T;
  static constexpr int kiln_lanes = N;

  Vector() = default;

  // From any mix of numbers and vectors that has N lanes in all.
  template <VectorPart... Parts>
    requires(sizeof...(Parts) > 0)
  explicit(sizeof...(Parts) == 1 && N > 1) KILN_INLINE Vector(const Parts&... parts) {
    static_assert((lanes_of<Parts> + ...) == N,
                  "wrong number of lanes: a vector is built from exactly as many as it has");
    int filled = 0;
    (append(filled, parts), ...);
  }

  // To and from CUDA's own type, which its intrinsics use.
  template <Foreign U>
    requires StandsFor<U, Vector> && same<decltype(U::x), T>
  KILN_INLINE Vector(const U& other) {
    *this = __builtin_bit_cast(Vector, other);
  }
  template <Foreign U>
    requires StandsFor<U, Vector> && same<decltype(U::x), T>
  KILN_INLINE operator U() const {
    return __builtin_bit_cast(U, *this);
  }

  KILN_INLINE T& operator[](int lane) { return (&this->x)[lane]; }
  KILN_INLINE const T& operator[](int lane) const { return (&this->x)[lane]; }

  template <class F>
  static KILN_INLINE Vector lanewise(const Vector& a, const Vector& b, F f) {
    Vector result;
    KILN_UNROLL
    for (int lane = 0; lane < N; ++lane) result[lane] = static_cast<T>(f(a[lane], b[lane]));
    return result;
  }

#define KILN_LANEWISE(op)                                                                                     \
  friend KILN_INLINE Vector operator op(const Vector& a, const Vector& b) {                                   \
    return lanewise(a, b, [](T p, T q) { return p op q; });                                                   \
  }                                                                                                           \
  friend KILN_INLINE Vector operator op(const Vector& a, If<N == 1, Fields<>, T> b) { return a op splat(b); } \
  friend KILN_INLINE Vector operator op(If<N == 1, Fields<>, T> a, const Vector& b) { return splat(a) op b; } \
  template <FloatBeside<T> F>                                                                                 \
  friend KILN_INLINE Vector<F, N> operator op(const Vector& a, F b) {                                         \
    return Vector<F, N>(a) op Vector<F, N>::splat(b);                                                         \
  }                                                                                                           \
  template <FloatBeside<T> F>                                                                                 \
  friend KILN_INLINE Vector<F, N> operator op(F a, const Vector& b) {                                         \
    return Vector<F, N>::splat(a) op Vector<F, N>(b);                                                         \
  }                                                                                                           \
  template <class Other>                                                                                      \
  KILN_INLINE Vector& operator op##=(const Other& other) {                                                    \
    return *this = Vector(*this op other);                                                                    \
  }
  KILN_LANEWISE(+)
  KILN_LANEWISE(-)
  KILN_LANEWISE(*)
  KILN_LANEWISE(/)
#undef KILN_LANEWISE

  friend KILN_INLINE Vector operator-(const Vector& a) {
    return lanewise(a, a, [](T p, T) { return -p; });
  }
  friend KILN_INLINE bool operator==(const Vector& a, const Vector& b) {
    bool equal = true;
    KILN_UNROLL
    for (int lane = 0; lane < N; ++lane) equal &= a[lane] == b[lane];
    return equal;
  }

  static KILN_INLINE Vector splat(T value) {
    Vector result;
    KILN_UNROLL
    for (int lane = 0; lane < N; ++lane) result[lane] = value;
    return result;
  }

 private:
  template <class Part>
  KILN_INLINE void append(int& filled, const Part& part) {
    if constexpr (Lanes<Part>) {
      KILN_UNROLL
      for (int lane = 0; lane < Part::kiln_lanes; ++lane) (*this)[filled++] = convert<T>(part[lane]);
    } else {
      (*this)[filled++] = convert<T>(part);
    }
  }
};

}  // namespace kiln::jit
