// Moves the wide columns, each time through a tile in shared memory. It runs twice:
//
//   before the sort   stash[i] = in[i]           The output may be the input, and the input may be any iterator.
//   after the sort    out[i] = stash[order[i]]   `order` is the sorted indices.
#pragma once

#include "records.cuh"

namespace sorting {

template <class In>
KILN_INLINE void stash_tile(Loads<kMoveThreads>& loads, typename In::Item* tile, const In& in, void* stash, Count first,
                            int count) {
  start_tile(loads, tile, in, first, count);
  loads.finish();
  copy_out<kMoveThreads>(global_column<typename In::Item>(stash) + first, tile, count);
}

// Neighbouring threads read neighbouring words of an item, so the reads of each item are coalesced.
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
