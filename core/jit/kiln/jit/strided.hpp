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

  static KILN_INLINE unsigned long long above(unsigned long long index, const Axis& along) {
    return __umul64hi(index, along.magic) >> along.shift;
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
      const unsigned long long outer = last ? 0 : above(rest, along);
      offset += (rest - outer * along.extent) * along.stride;
      rest = outer;
      if (last) break;
    }
    return global((T*)(head.address + offset));
  }

  static KILN_INLINE bool flat(State state) {
    return at<StridedHead>(state).axes == 1 && axis(state, 0).stride == sizeof(T);
  }

  // Where there are several axes.
  static KILN_INLINE Count left_in_row(State state, Count i) {
    const unsigned long long index = at<StridedHead>(state).index + i;
    return (above(index, axis(state, 0)) + 1) * axis(state, 0).extent - index;
  }

  static KILN_INLINE Count row(State state, Count i) {
    constexpr Count kLongRow = 2048;  // bytes
    const Axis along = axis(state, 0);
    return along.stride == sizeof(T) && along.extent * along.stride >= kLongRow ? left_in_row(state, i) : 0;
  }

  // Exact packs must lie within rows that are contiguous and equally aligned. Others may cross the end of one row.
  template <Reach R, int K>
  static KILN_INLINE bool wide(State state, Count i) {
    if constexpr (R == Reach::around) return axis(state, 0).extent >= K;
    const StridedHead& head = at<StridedHead>(state);
    const bool rows = head.axes == 1 || (axis(state, 0).extent % K == 0 && (head.index + i) % K == 0 &&
                                         head.outer_strides % alignof(Pack<T, K>) == 0);
    return (K == 1 || axis(state, 0).stride == sizeof(T)) && rows &&
           InMemory<Strided, T>::template wide<R, K>(state, i);
  }

  // Addresses are costly, so a pack takes one for each row that it touches.
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    if (R == Reach::exact || (K > 4 && flat(state))) return InMemory<Strided, T>::template get_pack<R>(state, i, pack);
    const Axis along = axis(state, 0);
    const Count left = at<StridedHead>(state).axes == 1 ? K : left_in_row(state, i);
    const char* const here = (const char*)address(state, i);
    if (left >= K && along.stride == sizeof(T)) {
      KILN_UNROLL
      for (int k = 0; k < K; ++k) pack.items[k] = global((const T*)here)[k];
      return;
    }
    const char* there = here;
    if (left < K) there = (const char*)address(state, i + left) - left * along.stride;
    KILN_UNROLL
    for (int k = 0; k < K; ++k) pack.items[k] = *global((const T*)((k < left ? here : there) + k * along.stride));
  }
};

}  // namespace kiln::jit
