// A scan in one pass. A block takes a tile, and each of its threads owns a strip of it: some items in a row.
//
//   tile   | thread 0's strip | thread 1's strip | ... |
//
//   1. The tile is loaded into shared memory, and each thread folds its strip.
//   2. A decoupled look-back tells each thread the fold of all that comes before its strip.
//   3. Each thread scans its strip from there, in place, and the tile is stored.
//
// Items that are too large for a tile in shared memory are not `staged` there. Steps 1 and 3 each read them from `in`.
#include "kiln/device/fold.cuh"
#include "kiln/device/ordered_tiles.cuh"
#include "kiln/device/tile.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::pack, constant::staged, constant::threads;
using Tiles = OrderedTiles<Item, threads, arg::n>;

KILN_INLINE void scan_tile(const Tiles::Tile& tile, const arg::in& in, const arg::out& out, const arg::op& op,
                           const arg::init& init, const arg::exclusive& exclusive) {
  const int strip = unsigned(tile.capacity) / threads;
  const int offset = threadIdx.x * strip;
  const int owned = clamp(tile.count - offset, 0, strip);
  // The tile is placed in shared memory with the same misalignment as the input, so that loading it needs no shifts.
  // `head` is the number of items before the first aligned pack. It is the same for every strip of every tile, because
  // a strip is a whole number of packs long.
  const int head = items_before_pack<pack>(in, 0);
  Item* const items = dynamic_shared<Item>() + (-head & (pack - 1));

  // 1. Fold each strip.
  Partial<Item> total;
  if constexpr (staged) {
    start_tile(tile.loads, items, in, tile.first, tile.count);
    tile.prefetch_ahead(in);
    tile.loads.finish();
    const Item* const read_only = items + offset;  // Given const items, for_run() writes nothing back.
    for_run<pack>(
        read_only, owned, [&](const Item& item) { total.append(item, op); }, head);
  } else if (owned > 0) {
    total.value = fold_items(in, tile.first + offset, owned, op);
  }

  // 2. Learn what comes before each strip.
  Partial<Item> prefix;
  if (init) prefix = {*init, true};
  const int strips = (tile.count + strip - 1) / strip;
  tile.look_back.scan(total.value, strips, prefix, op);

  // 3. Scan each strip. An exclusive scan with no initial value has nothing to put first, and skips that item.
  const auto advance = [&](Item& item) {
    const Item before = prefix.value;
    prefix.append(item, op);
    item = exclusive ? before : prefix.value;
  };
  const int skipped = exclusive && !init && tile.first == 0 ? 1 : 0;
  if constexpr (staged) {
    for_run<pack>(items + offset, owned, advance, head);
    store_tile<threads, kStorePieceBytes>(out, tile.first + skipped, items + skipped, tile.count - skipped);
  } else {
#pragma unroll 1
    for (int i = offset; i < offset + owned; ++i) {
      Item item = in[tile.first + i];
      advance(item);
      if (i >= skipped) out.store(tile.first + i, item);
    }
  }
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    scan(arg::in in, arg::out out, arg::n n, arg::op op, arg::init init, arg::exclusive exclusive, TilePlan plan,
         Pacing pacing, char* scratch) {
  const Tiles tiles(n, plan, pacing, scratch);
  tiles.for_each([&](const Tiles::Tile& tile) { scan_tile(tile, in, out, op, init, exclusive); });
}
