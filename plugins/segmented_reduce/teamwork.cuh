// How the warps of a block fold the same ranges together. Every warp holds the same range in the same lane. The items
// of all the ranges are taken as one sequence, and each warp folds an equal stretch of that. Then each lane joins what
// the warps found for its range.
//
//   ranges      | lane 0 |        lane 1         | lane 2 |
//   stretches   | warp 0   | warp 1   | warp 2   | warp 3 |
#pragma once

#include "kiln/device/warp.cuh"
#include "segments.cuh"

namespace segmented {

// What this warp's stretch holds of this lane's range. Only the first `block_batch` lanes may have items.
KILN_INLINE Range own_stretch_of(Range range) {
  constexpr int kLanes = constant::block_batch;
  // CUB's sum in sums.cuh always spans 32 lanes. With it, fold_batches spills registers for 24-byte items on sm_90.
  const Count through_mine = warp_scan<kLanes>(range.length(), kLanes, [](Count a, Count b) { return a + b; });
  const Count all_items = from_lane(through_mine, kLanes - 1);
  // A multiple of 16 items keeps every stretch aligned like the first.
  const Count stretch = (all_items + 16 * kWarps - 1) / (16 * kWarps) * 16;
  // The stretch starts `warp() * stretch` items into the sequence, in which the lower lanes' ranges precede this one.
  const Count begin = range.begin + warp() * stretch - (through_mine - range.length());
  return {max(begin, range.begin), min(begin + stretch, range.end)};
}

// Gives each of the first `Lanes` lanes, in every warp, the fold of that lane's `own` totals across the warps. The
// whole block calls it.
template <int Lanes = constant::block_batch>
KILN_INLINE Partial<Item> join_warps(const Partial<Item>& own, const arg::op& op) {
  __shared__ Item totals[kWarps][Lanes];
  __shared__ bool filled[kWarps][Lanes];
  __syncthreads();  // Other warps may still be reading the totals of the previous call.
  if (lane() < Lanes) {
    totals[warp()][lane()] = own.value;
    filled[warp()][lane()] = own.filled;
  }
  __syncthreads();
  Partial<Item> total;
#pragma unroll 1
  for (int w = 0; w < kWarps && lane() < Lanes; ++w) {
    if (filled[w][lane()]) total.append(totals[w][lane()], op);
  }
  return total;
}

}  // namespace segmented
