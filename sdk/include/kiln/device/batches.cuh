// Loops in which each thread issues several loads before it uses the first, so that their latencies overlap.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln {

// Calls `store(i, load(i))` for i = first, first + Threads, ... below `end`, with `Batch` loads in flight. What does
// not fill a batch is loaded one at a time.
template <int Threads, int Batch, class Index, class Load, class Store>
KILN_INLINE void in_batches(auto first, Index end, Load load, Store store) {
  Index i = first;
  if constexpr (Batch > 1) {
#pragma unroll 1
    for (; i + (Batch - 1) * Threads < end; i += Batch * Threads) {
      decltype(load(i)) held[Batch];
#pragma unroll
      for (int b = 0; b < Batch; ++b) held[b] = load(i + b * Threads);
#pragma unroll
      for (int b = 0; b < Batch; ++b) store(i + b * Threads, held[b]);
    }
  }
#pragma unroll 1
  for (; i < end; i += Threads) store(i, load(i));
}

// The same, but the last batch is filled up with repeats of its first load, whose results are dropped. So it waits for
// memory only once too.
template <int Threads, int Batch, class Load, class Store>
KILN_INLINE void in_full_batches(int first, int end, Load load, Store store) {
#pragma unroll 1
  for (int i = first; i < end; i += Batch * Threads) {
    decltype(load(i)) held[Batch];
#pragma unroll
    for (int b = 0; b < Batch; ++b) held[b] = load(i + b * Threads < end ? i + b * Threads : i);
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      if (i + b * Threads < end) store(i + b * Threads, held[b]);
    }
  }
}

}  // namespace kiln
