// Scans the values of each run of equal keys, in one pass. strips.cuh does the scan, and this file finds the heads.
//
// The keys pass through the tile's shared memory first, in several rounds if they are larger than the values, and leave
// only a bitmap. So the values have the whole tile to themselves. Large keys are compared straight from global memory.
#include "strips.cuh"

namespace segment_scan {

using Key = arg::keys_in::Item;
using Tiles = RowTiles<arg::values_in, arg::n>;

// The positions whose keys fit in shared memory, beside the key before them and a misalignment of under one pack.
constexpr int kKeyPack = arg::keys_in::pack;
constexpr int kRound = (int(constant::bitmaps_offset / sizeof(Key)) - kKeyPack) / 32 * 32;
constexpr bool kStagesKeys = sizeof(Key) <= 32 && kRound >= 4 * threads;

// Marks the heads among the tile's positions [begin, end). `keys[i]` is a key, and position p has the one at
// `index(p)`. The very first position of the call is a head in any case, and is the only one below `least`.
template <class Keys, class Index>
KILN_INLINE void mark_run_heads(int begin, int end, int least, const Keys& keys, Index index, const arg::equal& equal,
                                bool reverse) {
  // A warp fills a word of the bitmap at a time. A lane with no pair of keys of its own repeats its neighbour's.
  const auto compare = [&](int p) {
    const auto upper = index(clamp(p, least, end - 1)) + (reverse ? 1 : 0);
    return !equal(keys[upper - 1], keys[upper]);
  };
  const auto mark = [&](int p, bool differs) {
    const unsigned bits = __ballot_sync(kAllLanes, p < least || differs);
    if (lane() == 0) TileHeads::heads()[p / 32] = bits;
  };
  in_batches<threads, sizeof(Key) <= 8 ? 4 : 1>(begin + int(threadIdx.x), 32 * TileHeads::words(end), compare, mark);
}

// Fills in the bitmap of heads. Shared memory is then free for the values.
KILN_INLINE void find_run_heads(const Tiles::Tile& tile, const arg::keys_in& keys, const arg::equal& equal,
                                bool reverse) {
  if (tile.n == 1) {
    if (threadIdx.x == 0) TileHeads::heads()[0] = 1;
    return;
  }
  const int least = tile.first == 0 ? 1 : 0;
  const auto index = [&](int p) { return lowest_index(tile.first + p, 1, tile.n, reverse); };
  if constexpr (kStagesKeys) {
#pragma unroll 1
    for (int begin = 0; begin < tile.count; begin += kRound) {
      const int end = min(begin + kRound, tile.count);
      const int first = max(begin, least) - 1;  // the position of the first key that is needed
      const Count lowest = index(reverse ? end - 1 : first);
      Key* const staged_keys = dynamic_shared<Key>() + (-items_before_pack<kKeyPack>(keys, lowest) & (kKeyPack - 1));
      start_tile(tile.loads, staged_keys, keys, lowest, end - first);
      if (begin == 0) prefetch_later_tile(keys, tile, reverse);
      tile.loads.finish();
      const auto place = [&](int p) { return reverse ? end - 1 - p : p - first; };
      mark_run_heads(begin, end, least, staged_keys, place, equal, reverse);
      __syncthreads();
    }
  } else {
    prefetch_later_tile(keys, tile, reverse);
    mark_run_heads(0, tile.count, least, keys, index, equal, reverse);
  }
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    scan_by_key(arg::keys_in keys_in, arg::values_in values_in, arg::values_out values_out, arg::n n, arg::op op,
                arg::equal equal, arg::init init, arg::exclusive exclusive, arg::reverse reverse, TilePlan plan,
                Pacing pacing, char* scratch) {
  const Tiles tiles(n, plan, pacing, scratch);
  tiles.for_each([&](const Tiles::Tile& tile) {
    // No earlier tile has prefetched the values of the first few.
    if (threadIdx.x == threads - 1 && tile.first < Count(tile.tiles_ahead) * tile.capacity) {
      const Count lowest = lowest_index(tile.first, tile.count, tile.n, reverse);
      values_in.prefetch(lowest, lowest + tile.count);
    }
    find_run_heads(tile, keys_in, equal, reverse);
    const auto heads = [] { return TileHeads{}; };
    const auto no_segment = [](int) { return 0; };
    TileScan(tile, values_in, values_out, op, exclusive, reverse).run(init, NoInits{}, heads, no_segment);
  });
}

}  // namespace segment_scan
