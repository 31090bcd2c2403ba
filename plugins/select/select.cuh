// Copies the items for which `keep` or `mask` holds, in order, in one pass. For each tile, a block
//
//   1. loads it into shared memory, with its part of the mask if there is one;
//   2. marks the items to keep in a bitmap, and counts them;
//   3. moves them to the tile's front, learns by a decoupled look-back how many the earlier tiles keep, and stores them
//      after those.
#include "kiln/device/compact.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::threads;
using Tiles = OrderedTiles<Count, threads, arg::n>;
constexpr bool masked = arg::mask::present;

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    select_items(arg::in in, arg::out out, arg::count_out count_out, arg::n n, arg::op keep, arg::mask mask,
                 CompactLayout layout, TilePlan plan, Pacing pacing, char* scratch) {
  const Tiles tiles(n, plan, pacing, scratch);
  if (tiles.empty()) return write_none_kept(count_out);
  tiles.for_each([&](const Tiles::Tile& tile) {
    Item* const items = dynamic_shared<Item>(layout.keys);
    bool* const flags = dynamic_shared<bool>(layout.values);
    start_tile(tile.loads, items, in, tile.first, tile.count);
    if constexpr (masked) start_tile(tile.loads, flags, mask, tile.first, tile.count);
    tile.prefetch_ahead(in);
    if constexpr (masked) tile.prefetch_ahead(mask);
    tile.loads.finish();

    Selection<threads> kept(dynamic_shared<char>(layout.selection), tile.count);
    if constexpr (masked) {
      // The flags may have been copied as bytes, of which any but 0 is true.
      kept.mark<16>(reinterpret_cast<const char*>(flags), [](char, char flag, bool) { return flag != 0; });
    } else {
      kept.mark<arg::in::pack>(items, [&](const Item&, const Item& item, bool) { return keep(item); });
    }
    kept.count();

    write_selection(kept, tile.look_back, items, out, count_out);
  });
}
