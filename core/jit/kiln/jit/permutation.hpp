// The permutation iterator: a gather when it is read, and a scatter when it is written.
#pragma once

#include "kiln/jit/fault.hpp"
#include "kiln/jit/iterators.hpp"

namespace kiln::jit {

// If `Checked`, the state starts with the number of values. A negative index then counts from their end, and one
// outside them is a fault.
template <class T, int Checked, class Values, class Indices>
struct Permutation : Itemwise<Permutation<T, Checked, Values, Indices>, T> {
  // The places among the values of items [i, i + K). All the indices are loaded before the one branch that checks
  // them, so that those loads are in flight together.
  template <int K>
  static KILN_INLINE Pack<Count, K> places(State state, Count i) {
    const Count length = Checked ? at<Count>(state) : 0;
    Pack<Count, K> found;
    bool inside = true;
    KILN_UNROLL
    for (int k = 0; k < K; ++k) {
      Count place = Indices::get(state + Indices::offset, i + k);
      if (Signed<typename Indices::Item> && place < 0) place += length;
      inside &= static_cast<unsigned long long>(place) < static_cast<unsigned long long>(length);
      found.items[k] = place;
    }
    if constexpr (Checked) KILN_CHECK(inside, "an index of a gather or scatter is out of range");
    return found;
  }
  static KILN_INLINE Count place(State state, Count i) { return places<1>(state, i).items[0]; }

  static KILN_INLINE T get(State state, Count i) { return Values::get(state + Values::offset, place(state, i)); }
  static KILN_INLINE void set(State state, Count i, const T& item) {
    Values::set(state + Values::offset, place(state, i), item);
  }
  static KILN_INLINE T* address(State state, Count i) {
    return Values::address(state + Values::offset, place(state, i));
  }
  static KILN_INLINE void prefetch(State state, Count first, Count end) {
    Indices::prefetch(state + Indices::offset, first, end);
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    const Pack<Count, K> from = places<K>(state, i);
    KILN_UNROLL
    for (int k = 0; k < K; ++k) pack.items[k] = Values::get(state + Values::offset, from.items[k]);
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    const Pack<Count, K> to = places<K>(state, i);
    KILN_UNROLL
    for (int k = 0; k < K; ++k) Values::set(state + Values::offset, to.items[k], pack.items[k]);
  }
};

}  // namespace kiln::jit
