// Wide columns move twice in all: into the stash before the sort, and from there to the output, in order, after it.
#pragma once

#include "records.cuh"

namespace sorting {

constexpr int kWideThreads = 256;

template <class In, class Out>
KILN_INLINE void move_column(Loads<kWideThreads>& loads, void* shared, const In& in, const Out& out, void* stash,
                             const unsigned* order, Count first, int count) {
  using T = typename In::Item;
  T* const tile = static_cast<T*>(shared);
  if (order == nullptr) {
    start_tile(loads, tile, in, first, count);
    loads.finish();
    copy_out<kWideThreads>(global_column<T>(stash) + first, tile, count);
  } else {
    using W = Word<widest(sizeof(T))>;
    constexpr int words = sizeof(T) / sizeof(W);
    in_batches<kWideThreads, 4>(
        threadIdx.x, count * words,
        [&](int w) { return global_column<W>(stash)[Count(order[first + w / words]) * words + w % words]; },
        [&](int w, const W& word) { static_cast<W*>(shared)[w] = word; });
    store_tile<kWideThreads>(out, first, tile, count);
  }
  __syncthreads();
}

// Stashes the wide columns if `order` is null, and otherwise writes them out in that order.
extern "C" __global__ void __launch_bounds__(kWideThreads)
    move_wide(arg::keys_in keys_in, arg::keys_out keys_out, Count n, arg::values_in values_in,
              arg::values_out values_out, Stash stash, const unsigned* order) {
  if constexpr (wide_keys || wide_values) {
    constexpr int largest = sizeof(keys_in[0]) > sizeof(values_in[0]) ? sizeof(keys_in[0]) : sizeof(values_in[0]);
    __shared__ __align__(128) char tile[constant::wide_tile * largest];
    Loads<kWideThreads> loads;
    const Count first = Count(blockIdx.x) * constant::wide_tile;
    const int count = items_before(n, first, constant::wide_tile);
    if constexpr (wide_keys) move_column(loads, tile, keys_in, keys_out, stash.keys, order, first, count);
    if constexpr (wide_values) move_column(loads, tile, values_in, values_out, stash.values, order, first, count);
  }
}

}  // namespace sorting
