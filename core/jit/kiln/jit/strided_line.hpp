// For the host target: one row of an N-dimensional view. kiln/device/host_views.hpp makes its state from the view's.
#pragma once

#include "kiln/jit/iterators.hpp"
#include "kiln/jit/strided_state.hpp"

namespace kiln::jit {

// It reads only the address and the first stride. That of a `Dense` row is the items' size.
template <class T, int Dense>
struct StridedLine : InMemory<StridedLine<T, Dense>, T> {
  static KILN_INLINE T* address(State state, Count i) {
    const char* const origin = at<StridedHead>(state).address;
    return Dense ? (T*)origin + i : (T*)(origin + i * at<Axis>(state, sizeof(StridedHead)).stride);
  }
  static KILN_INLINE bool flat(State) { return Dense; }
};

}  // namespace kiln::jit
