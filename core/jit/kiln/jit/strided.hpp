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
    // Each axis is read at a fixed place. A computed one would move the whole state to local memory.
    KILN_UNROLL
    for (int a = 0; a < Rank; ++a) {
      const Axis along = axis(state, a);
      const bool last = a + 1 == Rank || a + 1 >= head.axes;
      const unsigned long long above = last ? 0 : __umul64hi(rest, along.magic) >> along.shift;
      offset += (rest - above * along.extent) * along.stride;
      rest = above;
      if (last) break;
    }
    return global((T*)(head.address + offset));
  }

  static KILN_INLINE bool flat(State state) {
    return at<StridedHead>(state).axes == 1 && axis(state, 0).stride == sizeof(T);
  }

  // Packs must lie within rows that are contiguous and equally aligned.
  template <Reach R, int K>
  static KILN_INLINE bool wide(State state, Count i) {
    if constexpr (R == Reach::around) return flat(state);
    const StridedHead& head = at<StridedHead>(state);
    const bool rows = head.axes == 1 || (axis(state, 0).extent % K == 0 && (head.index + i) % K == 0 &&
                                         head.outer_strides % alignof(Pack<T, K>) == 0);
    return (K == 1 || axis(state, 0).stride == sizeof(T)) && rows &&
           InMemory<Strided, T>::template wide<R, K>(state, i);
  }
};

}  // namespace kiln::jit
