// Keeps memory busy while blocks work on their tiles.
#pragma once

#include "kiln/device/grid.cuh"

namespace kiln {

// Starts bringing those of items [first, first + count) that come before `end` into L2.
template <class In>
KILN_INLINE void prefetch(const In& in, Count first, int count, Count end) {
  if (threadIdx.x == 0 && first < end) in.prefetch(first, min(first + count, end));
}

// How far ahead of its own a block prefetches a tile. Its load then takes a short and even time, so others wait less
// for its total. Much further ahead, and the data is evicted from L2 before its turn.
constexpr int kTilesAhead = 80;

template <class In>
KILN_INLINE void prefetch_ahead(const In& in, Count first, int tile_items, Count end, int tiles = kTilesAhead) {
  prefetch(in, first + Count(tiles) * tile_items, tile_items, end);
}

// The blocks that start a grid would all get their tiles at one time, and then all leave memory idle. So if more are to
// follow, each of them first waits as long as memory takes for the tiles before its own. The whole block calls it.
template <int BlocksPerMultiprocessor>
KILN_INLINE void stagger(Count tile) {
  constexpr unsigned kBytesPerCycle = 11;  // for each multiprocessor
  unsigned multiprocessors, tile_bytes;
  asm("mov.u32 %0, %%nsmid; mov.u32 %1, %%dynamic_smem_size;" : "=r"(multiprocessors), "=r"(tile_bytes));
  const unsigned resident = BlocksPerMultiprocessor * multiprocessors;
  if (gridDim.x <= resident || tile >= resident) return;
  const unsigned start = clock();
  while (threadIdx.x == 0 &&
         unsigned(clock()) - start < unsigned(tile) * tile_bytes / (kBytesPerCycle * multiprocessors)) {
  }
  __syncthreads();
}

}  // namespace kiln
