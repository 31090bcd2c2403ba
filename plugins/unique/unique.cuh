// Keeps the head of each run of equal keys, which is its first key, and optionally that key's value. It takes one pass.
// For each tile, a block
//
//   1. loads the keys into shared memory, together with the one before them;
//   2. marks the heads in a bitmap, and counts them;
//   3. learns by a decoupled look-back how many heads the earlier tiles have, and stores its own after those;
//   4. gathers the heads' values, and stores them likewise.
//
// With `stage_values`, step 1 loads all the tile's values too. Otherwise step 4 reads only those that are kept.
#include "kiln/device/compact.cuh"

using namespace kiln;
using Key = arg::keys_in::Item;
using Value = arg::values_in::Item;
using constant::threads;
using Tiles = OrderedTiles<Count, threads, arg::n>;
constexpr bool has_values = arg::values_in::present;

// If a tile keeps at most this many values and has not staged them, it prefetches them into L2 before its look-back.
constexpr int kMostPrefetched = 2 * threads;

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    unique(arg::keys_in keys_in, arg::keys_out keys_out, arg::count_out count_out, arg::n n, arg::op equal,
           arg::values_in values_in, arg::values_out values_out, bool stage_values, CompactLayout layout, TilePlan plan,
           Pacing pacing, char* scratch) {
  const Tiles tiles(n, plan, pacing, scratch);
  if (tiles.empty()) return write_none_kept(count_out);
  tiles.for_each([&](const Tiles::Tile& tile) {
    Key* const keys = dynamic_shared<Key>(layout.keys);
    Value* const values = dynamic_shared<Value>(layout.values);

    // 1. Load.
    start_keys(tile.loads, keys, keys_in, tile.first, tile.count);
    if constexpr (has_values) {
      if (stage_values) start_tile(tile.loads, values, values_in, tile.first, tile.count);
    }
    tile.prefetch_ahead(keys_in);
    tile.loads.finish();

    // 2. Mark the heads.
    Selection<threads> heads(dynamic_shared<char>(layout.selection), tile.count);
    mark_heads<arg::keys_in::pack>(heads, keys, tile.first, equal);
    heads.count();
    if constexpr (has_values) {
      if (values_in.addressable() && !stage_values && heads.size() <= kMostPrefetched) {
        heads.for_each([&](int i) { prefetch_sector(values_in.address(tile.first + i)); });
      }
    }

    // 3. Store the keys.
    const Count place = write_selection(heads, tile.look_back, keys, keys_out, count_out);

    // 4. Store the values.
    if constexpr (has_values) {
      heads.write(values_out, place, [&](int i) { return stage_values ? values[i] : values_in[tile.first + i]; });
    }
  });
}
