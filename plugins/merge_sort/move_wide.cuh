// Moves the wide columns, each time through a tile in shared memory. It runs twice:
//
//   before the sort   stash[i] = in[i]           The output may be the input, and the input may be any iterator.
//   after the sort    out[i] = stash[order[i]]   `order` is the sorted indices.
#pragma once

#include "kiln/device/merge_stash.cuh"
#include "records.cuh"

namespace sorting {

// `order` is null before the sort.
extern "C" __global__ void __launch_bounds__(kMoveThreads)
    move_wide(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::values_in values_in,
              arg::values_out values_out, Stash stash, const Index* order) {
  if constexpr (wide_keys || wide_values) {
    constexpr int kTileItems = constant::move_tile_items;
    __shared__ __align__(128) char shared[kTileItems * larger(sizeof(keys_in[0]), sizeof(values_in[0]))];
    Loads<kMoveThreads> loads;
    const Count end = n;
    for_own_tiles(n, divide_up(end, kTileItems), [&](unsigned tile) {
      const Count first = Count(tile) * kTileItems;
      const int count = items_before(end, first, kTileItems);
      const auto move_column = [&](const auto& in, const auto& out, void* stashed) {
        auto* const items = reinterpret_cast<decltype(in[0])*>(shared);
        if (order == nullptr) {
          stash_tile(loads, items, in, stashed, first, count);
        } else {
          gather_stashed_tile(items, out, stashed, order, first, count);
        }
        __syncthreads();  // The next column overwrites the tile.
      };
      if constexpr (wide_keys) move_column(keys_in, keys_out, stash.keys);
      if constexpr (wide_values) move_column(values_in, values_out, stash.values);
    });
  }
}

}  // namespace sorting
