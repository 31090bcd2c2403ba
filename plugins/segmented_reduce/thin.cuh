// Reduces down a few long columns, as of an array of points. A row is too short for a warp's load, so warps move
// windows of many rows along the array, and several lanes share each column.
#pragma once

#include "window.cuh"

namespace segmented {

// As warp_load_tile, from the totals of an earlier pass.
KILN_INLINE const Item* warp_load_items(char* buffer, const Item* items, int count) {
  auto* const tile = reinterpret_cast<Item*>(buffer + misalignment(items));
  warp_copy(tile, items, count);
  __syncwarp();
  return tile;
}

// Gives each of the first `stride` lanes the fold of its column of a window.
KILN_INLINE Item fold_window_columns(const Item* staged, int rows, int stride, const arg::op& op) {
  const int sharers = 32 / stride;
  const int each = (rows + sharers - 1) / sharers | 1;
  const int holders = (rows + each - 1) / each * stride;
  Item total{};
  if (lane() < holders) {
    const int first = lane() / stride * each;
    total = fold_items(staged + first * stride + lane() % stride, 0, min(each, rows - first), op, stride);
  }
#pragma unroll 1
  for (int distance = stride; distance < holders; distance *= 2) {
    const Item above = from_lane_above(total, distance);
    if (lane() + distance < holders) total = op(total, above);
  }
  return total;
}

// A block takes one part of the columns. The parameters are those of fold_columns.
extern "C" __global__ void __launch_bounds__(32 * kWarps, constant::resident)
    fold_thin(arg::in in, arg::out out, arg::op op, arg::init init, ColumnPass pass, const Item* from, Item* to) {
  if constexpr (constant::thin) {
    admit_next_kernel();
    const int stride = pass.stride;
    const Range block = pass.rows_of(blockIdx.x);
    const Count share = (block.length() + kWarps - 1) / kWarps;
    const Count end = min(block.begin + (warp() + 1) * share, block.end);

    wait_for_previous_kernel();
    Partial<Item> total;
#pragma unroll 1
    for (Count row = block.begin + warp() * share; row < end; row += window / stride) {
      const int rows = items_before(end, row, window / stride);
      const Item* const staged = from != nullptr ? warp_load_items(window_buffer(), from + row * stride, rows * stride)
                                                 : warp_load_tile(window_buffer(), in, row * stride, rows * stride);
      const Item next = fold_window_columns(staged, rows, stride, op);
      if (lane() < stride) total.append(next, op);
      __syncwarp();
    }
    total = join_warps<kMostThin>(total, op);
    if (threadIdx.x < stride) write_column(out, to, Count(blockIdx.x) * stride + threadIdx.x, total, op, init);
  }
}

}  // namespace segmented
