// Keeps memory busy while blocks work on their tiles.
//
// A block that works on a tile loads it, computes, and stores it, and memory has nothing to do for it while it
// computes. Two things fill that gap: each block prefetches a later block's tile into L2, and the first blocks of a
// grid start one after another, so that they are in different phases. How far ahead and how far apart depend on the
// GPU, so a kernel takes a kiln::Pacing as an argument.
#pragma once

#include "kiln/device/grid.cuh"
#include "kiln/device/layout.hpp"
#include "kiln/device/ptx.cuh"

namespace kiln {

// Kernels that take no Pacing use these figures, which suit an H100.
constexpr int kTilesAhead = 80;
constexpr unsigned kBytesPerCycle = 11;  // what memory delivers to each multiprocessor

// Starts bringing those of items [first, first + count) that come before `end` into L2. Thread 0 does it.
template <class In>
KILN_INLINE void prefetch(const In& in, Count first, int count, Count end) {
  if (threadIdx.x == 0 && first < end) in.prefetch(first, min(first + count, end));
}

// Prefetches the tile that is `tiles` after the one at `first`. Its block's load then takes a short and even time, so
// the blocks that need its total wait less.
template <class In>
KILN_INLINE void prefetch_ahead(const In& in, Count first, int tile_items, Count end, int tiles = kTilesAhead) {
  prefetch(in, first + Count(tiles) * tile_items, tile_items, end);
}

// The blocks that start a grid would all get their tiles at one time, and then all leave memory idle. So if more of the
// `tiles` are to follow, each first waits as long as memory takes to deliver the tiles before its own. The whole block
// calls it.
KILN_INLINE void stagger(Count tile, unsigned tiles, const Pacing& pacing) {
  if (tiles <= pacing.resident_blocks || tile >= pacing.resident_blocks) return;
  const unsigned start = clock();
  while (threadIdx.x == 0 && unsigned(clock()) - start < unsigned(tile) * pacing.cycles_per_tile) {
  }
  __syncthreads();
}

// The same, for a grid that has a block for each tile.
KILN_INLINE void stagger(Count tile, const Pacing& pacing) { stagger(tile, gridDim.x, pacing); }

// The same, for a kernel that takes no Pacing. Its tile is taken to fill its dynamic shared memory.
template <int BlocksPerMultiprocessor>
KILN_INLINE void stagger(Count tile) {
  const unsigned multiprocessors = ptx::multiprocessors();
  const unsigned tile_bytes = ptx::dynamic_shared_bytes();
  stagger(tile, {.resident_blocks = BlocksPerMultiprocessor * multiprocessors,
                 .cycles_per_tile = tile_bytes / (kBytesPerCycle * multiprocessors)});
}

}  // namespace kiln
