// fold_thin, which folds down a few long columns, such as those of an array of points. A row is too short for a
// coalesced load, so this kernel loads many rows at once:
//
//   1. A block takes one part of the columns, and each of its warps takes an equal stretch of those rows.
//   2. A warp moves a window along its stretch, and several lanes share each column of the window.
//   3. The block joins its warps' totals, and writes one for each column.
//
// With 3 columns, the lanes divide a window like this, and lanes 30 and 31 are idle:
//
//   columns            0        1        2
//   the first rows     lane 0   lane 1   lane 2
//   the next rows      lane 3   lane 4   lane 5
//   ...
#pragma once

#include "column_pass.cuh"
#include "kiln/device/fold.cuh"
#include "kiln/device/warp_copy.cuh"
#include "teamwork.cuh"
#include "window.cuh"

namespace segmented {

// This does what warp_load_tile() does, for the totals of an earlier pass.
KILN_INLINE const Item* warp_load_totals(char* buffer, const Item* totals, int count) {
  auto* const staged = reinterpret_cast<Item*>(buffer + misalignment(totals));
  warp_copy(staged, totals, count);
  __syncwarp();
  return staged;
}

// Gives each of the first `stride` lanes the fold of its column of a window.
KILN_INLINE Item fold_window_columns(const Item* staged, int rows, int stride, const arg::op& op) {
  // Each lane folds an odd number of rows, which spreads the lanes over the banks.
  const int lanes_per_column = 32 / stride;
  const int per_lane = (rows + lanes_per_column - 1) / lanes_per_column | 1;
  const int holders = (rows + per_lane - 1) / per_lane * stride;
  Item total{};
  if (lane() < holders) {
    const int top = lane() / stride * per_lane;
    total = fold_items(staged + top * stride + lane() % stride, 0, min(per_lane, rows - top), op, stride);
  }
  // The lanes of one column are `stride` apart, and fold their totals in a tree.
#pragma unroll 1
  for (int distance = stride; distance < holders; distance *= 2) {
    const Item above = from_lane_above(total, distance);
    if (lane() + distance < holders) total = op(total, above);
  }
  return total;
}

// Gives each of the first `stride` lanes the fold of its column over this warp's stretch of the block's `part`.
KILN_INLINE Partial<Item> fold_own_rows(const arg::in& in, const Item* from, Range part, int stride,
                                        const arg::op& op) {
  const Count stretch = ceil_div(part.length(), kWarps);
  const Count end = min(part.begin + (warp() + 1) * stretch, part.end);

  wait_for_previous_kernel();
  Partial<Item> total;
#pragma unroll 1
  for (Count row = part.begin + warp() * stretch; row < end; row += window / stride) {
    const int rows = items_before(end, row, window / stride);
    const Item* const staged = from != nullptr ? warp_load_totals(window_buffer(), from + row * stride, rows * stride)
                                               : warp_load_tile(window_buffer(), in, row * stride, rows * stride);
    const Item next = fold_window_columns(staged, rows, stride, op);
    if (lane() < stride) total.append(next, op);
    __syncwarp();  // The next window overwrites this one.
  }
  return total;
}

extern "C" __global__ void __launch_bounds__(kThreads, constant::resident)
    fold_thin(arg::in in, arg::out out, arg::segments segments, arg::op op, arg::init init, ColumnPass planned,
              const Item* from, Item* planned_to) {
  if constexpr (constant::thin) {
    const int stride = planned.stride;
    for_tiles_of_pass(segments, planned, planned_to, [&](const ColumnPass& pass, Count line, Item* to) {
      const Partial<Item> total = join_warps<kMostThin>(fold_own_rows(in, from, pass.rows_of(line), stride, op), op);
      if (threadIdx.x < stride) write_part(out, to, line * stride + threadIdx.x, total, op, init);
    });
  }
}

}  // namespace segmented
