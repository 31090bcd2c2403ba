// Moves items [first, first + count) of a wide column to and from its stash, through a tile in shared memory. A block
// of kMoveThreads calls these functions. merge_pass.hpp explains the terms.
#pragma once

#include "kiln/device/merge_records.cuh"
#include "kiln/device/tile.cuh"

namespace kiln::merging {

// stash[i] = in[i]
template <class In>
KILN_INLINE void stash_tile(Loads<kMoveThreads>& loads, typename In::Item* tile, const In& in, void* stash, Count first,
                            int count) {
  start_tile(loads, tile, in, first, count);
  loads.finish();
  copy_out<kMoveThreads>(global_column<typename In::Item>(stash) + first, tile, count);
}

// out[i] = stash[order[i]]. Neighbouring threads read neighbouring words of an item, so the reads of each item are
// coalesced.
template <class Out>
KILN_INLINE void gather_stashed_tile(typename Out::Item* tile, const Out& out, void* stash, const Index* order,
                                     Count first, int count) {
  using W = Word<widest(sizeof(*tile))>;
  constexpr int kWords = sizeof(*tile) / sizeof(W);
  constexpr int kLoadsInFlight = 4;
  in_batches<kMoveThreads, kLoadsInFlight>(
      threadIdx.x, count * kWords,
      [&](int w) { return global_column<W>(stash)[Count(order[first + w / kWords]) * kWords + w % kWords]; },
      [&](int w, const W& word) { reinterpret_cast<W*>(tile)[w] = word; });
  store_tile<kMoveThreads>(out, first, tile, count);
}

}  // namespace kiln::merging
