// The N-dimensional view.
#pragma once

#include "kiln/jit/iterators.hpp"
#include "kiln/jit/strided_state.hpp"

namespace kiln::jit {

template <class T, int Rank>
struct Strided : InMemory<Strided<T, Rank>, T> {
  static KILN_INLINE const Axis& axis(State state, int a) {
    return at<Axis>(state, sizeof(StridedHead) + a * sizeof(Axis));
  }

  static KILN_INLINE T* address(State state, Count i) {
    const StridedHead& head = at<StridedHead>(state);
    unsigned long long rest = head.index + i;
    Count offset = 0;
    Count last_stride = axis(state, 0).stride;
    KILN_UNROLL
    for (int a = 0; a + 1 < Rank; ++a) {
      if (a + 1 >= head.axes) break;
      const unsigned long long above = __umul64hi(rest, axis(state, a).magic) >> axis(state, a).shift;
      offset += (rest - above * axis(state, a).extent) * axis(state, a).stride;
      rest = above;
      last_stride = axis(state, a + 1).stride;
    }
    return global((T*)(head.address + offset + Count(rest) * last_stride));
  }

  // Packs must lie within rows that are contiguous and equally aligned.
  template <int K>
  static KILN_INLINE bool wide(State state, Count i) {
    const StridedHead& head = at<StridedHead>(state);
    const bool rows = head.axes == 1 || (axis(state, 0).extent % K == 0 && (head.index + i) % K == 0 &&
                                         head.outer_strides % alignof(Pack<T, K>) == 0);
    return (K == 1 || axis(state, 0).stride == sizeof(T)) && rows && InMemory<Strided, T>::template wide<K>(state, i);
  }
};

}  // namespace kiln::jit
