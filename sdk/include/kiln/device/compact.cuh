// The steps that kernels share when they keep some of their items, and write those side by side.
//
// Each block loads a tile, and marks what it keeps in a Selection. A look-back adds up how many items the earlier tiles
// keep, which is where this tile's belong in the output. plugins/select is the shortest whole example.
#pragma once

#include "kiln/device/ordered_tiles.cuh"
#include "kiln/device/selection.cuh"

namespace kiln {

// What a grid does when there are no items.
template <class CountOut>
KILN_INLINE void write_none_kept(const CountOut& count_out) {
  if (blockIdx.x == 0 && threadIdx.x == 0) count_out.store(0, 0);
}

// Starts to load keys [first, first + count) into `tile`, and the one before them into tile[-1].
template <int Threads, class In>
KILN_INLINE void start_keys(Loads<Threads>& loads, typename In::Item* tile, const In& keys, Count first, int count) {
  start_tile(loads, tile, keys, first, count);
  if (threadIdx.x == Threads - 1 && first > 0) tile[-1] = keys[first - 1];
}

// Keeps the heads: the first key of each run of equal neighbours. `K` is the keys' pack.
template <int K, int Threads, class Key, class Equal>
KILN_INLINE void mark_heads(Selection<Threads>& heads, const Key* tile, Count first, const Equal& equal) {
  heads.template mark<K>(tile, [&](const Key& previous, const Key& key, bool starts_tile) {
    return (starts_tile && first == 0) || !equal(previous, key);
  });
}

// After selection.count(): writes the kept items of `tile` to their place in `out`, and returns that place. The last
// tile writes the total to `count_out`. If the output is the input, later tiles may overwrite this one's items as soon
// as this is called, so the block must have read all that it needs of them.
template <int Threads, class Out, class CountOut>
KILN_INLINE Count write_selection(const Selection<Threads>& selection, LookBack<Count, Threads>& look_back,
                                  typename Out::Item* tile, const Out& out, const CountOut& count_out) {
  const auto plus = [](Count a, Count b) { return a + b; };
  __syncthreads();  // compact() needs the index that count() has just written.
  look_back.post(selection.size(), plus);
  selection.compact(tile);  // Meanwhile the predecessors catch up.
  look_back.fetch(plus);
  Partial<Count> before{0, true};
  look_back.append_earlier_tiles(before, plus);
  if (threadIdx.x == 0 && look_back.is_last()) count_out.store(0, before.value + selection.size());
  store_tile<Threads, kStorePieceBytes>(out, before.value, tile, selection.size());
  return before.value;
}

}  // namespace kiln
