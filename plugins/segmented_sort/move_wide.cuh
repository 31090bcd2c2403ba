// Moves the wide columns. It runs twice:
//
//   before the sort   stash[i] = in[i], and order[i] = kInNoSegment
//   after the sort    out[i] = stash[order[i]], for each item that lies in a segment
#pragma once

#include "columns.cuh"
#include "kiln/device/merge_stash.cuh"

namespace segment_sort {

constexpr Index kInNoSegment = ~0U;

extern "C" __global__ void __launch_bounds__(kMoveThreads)
    move_wide(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::values_in values_in,
              arg::values_out values_out, Workspace workspace, bool sorted) {
  if constexpr (wide_keys || wide_values) {
    constexpr int kTileItems = constant::move_tile_items;
    constexpr int kLargerItem = sizeof(keys_in[0]) > sizeof(values_in[0]) ? sizeof(keys_in[0]) : sizeof(values_in[0]);
    __shared__ __align__(128) char shared[kTileItems * kLargerItem];
    Loads<kMoveThreads> loads;
    Index* const order = workspace.order;
    const Count end = n;
    for_own_tiles(n, ceil_div(end, kTileItems), [&](unsigned tile) {
      const Count first = Count(tile) * kTileItems;
      const int count = items_before(end, first, kTileItems);
      bool has_gap = false;
      for (int i = threadIdx.x; i < count; i += kMoveThreads) {
        if (!sorted) order[first + i] = kInNoSegment;
        has_gap |= sorted && order[first + i] == kInNoSegment;
      }
      has_gap = __syncthreads_or(has_gap);

      const auto move_column = [&](const auto& in, const auto& out, void* stash) {
        using Item = decltype(in[0]);
        auto* const items = reinterpret_cast<Item*>(shared);
        if (!sorted) {
          stash_tile(loads, items, in, stash, first, count);
        } else if (!has_gap) {
          gather_stashed_tile(items, out, stash, order, first, count);
        } else {
#pragma unroll 1
          for (Count i = first + threadIdx.x; i < first + count; i += kMoveThreads) {
            if (order[i] != kInNoSegment) out.store(i, global_column<Item>(stash)[order[i]]);
          }
        }
        __syncthreads();  // The next column overwrites the tile.
      };
      if constexpr (wide_keys) move_column(keys_in, keys_out, workspace.stash.keys);
      if constexpr (wide_values) move_column(values_in, values_out, workspace.stash.values);
    });
  }
}

}  // namespace segment_sort
