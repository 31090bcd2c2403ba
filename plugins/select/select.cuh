// Copies the items for which `keep` holds, in order, in one pass. For each tile, a block
//
//   1. loads it into shared memory;
//   2. marks the items to keep in a bitmap, and counts them;
//   3. moves them to the tile's front, learns by a decoupled look-back how many the earlier tiles keep, and stores them
//      after those.
#include "kiln/device/compact.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::threads;
using Tiles = OrderedTiles<Count, threads, arg::n>;

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    select_items(arg::in in, arg::out out, arg::count_out count_out, arg::n n, arg::op keep, CompactLayout layout,
                 TilePlan plan, Pacing pacing, char* scratch) {
  const Tiles tiles(n, plan, pacing, scratch);
  if (tiles.empty()) return write_none_kept(count_out);
  tiles.for_each([&](const Tiles::Tile& tile) {
    Item* const items = dynamic_shared<Item>(layout.keys);
    start_tile(tile.loads, items, in, tile.first, tile.count);
    tile.prefetch_ahead(in);
    tile.loads.finish();

    Selection<threads> kept(dynamic_shared<char>(layout.selection), tile.count);
    kept.mark<arg::in::pack>(items, [&](const Item&, const Item& item, bool) { return keep(item); });
    kept.count();

    write_selection(kept, tile.look_back, items, out, count_out);
  });
}
