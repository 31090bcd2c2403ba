// A pointer that is read with a cache hint. `Load` is a kiln_load.
#pragma once

#include "kiln/jit/iterators.hpp"

namespace kiln::jit {

template <class T, int Load>
struct CacheModified : Pointer<T, 0> {
#ifdef __CUDACC_RTC__
  template <class U>
  static KILN_INLINE void load(U& to, const void* from) {
    using W = Word<widest(alignof(U))>;
    for (int w = 0; w < sizeof(U) / sizeof(W); ++w) {
      const W* word = static_cast<const W*>(from) + w;
      reinterpret_cast<W*>(&to)[w] = Load == 0   ? __ldca(word)
                                     : Load == 1 ? __ldcg(word)
                                     : Load == 2 ? __ldcs(word)
                                     : Load == 3 ? __ldcv(word)
                                                 : __ldg(word);
    }
  }
  static KILN_INLINE T get(State state, Count i) {
    T item;
    load(item, at<T*>(state) + i);
    return item;
  }
  // Nothing is read without the hint.
  static KILN_INLINE bool flat(State) { return false; }
  static KILN_INLINE void prefetch(State, Count, Count) {}
  template <Reach R, int K>
  static KILN_INLINE bool wide(State state, Count i) {
    return R == Reach::exact && Pointer<T, 0>::template wide<R, K>(state, i);
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    load(pack, at<T*>(state) + i);
  }
#endif
};

}  // namespace kiln::jit
