// The size of reduce's blocks and tiles, and how many blocks it launches.
#pragma once

#include <kiln/sdk.hpp>

namespace reduction {

using kiln::Count;

struct Tuning {
  explicit Tuning(const kiln::Shapes& shapes)
      : item_size(shapes["in"].item_size),
        pack(shapes["in"].pack),
        threads(threads_for(item_size)),
        rows(kiln::fold_rows(shapes["in"], threads, tile_bytes(shapes))),
        tile_items(Count{threads} * rows * pack) {}

  // The most blocks that are worth launching for `n` items, on a GPU that holds `resident` at once.
  Count most_blocks(Count n, Count resident) const {
    // With one item to a pack, a warp shuffles more for each item that it loads. So a long input of those needs every
    // block that the GPU holds. An input is long if it has more than this many tiles for each of those blocks.
    constexpr Count kLongInputTilesPerBlock = 8;
    const bool needs_all = pack == 1 && kiln::divide_up(n, tile_items) > kLongInputTilesPerBlock * resident;
    if (!mailboxes || needs_all) return resident;
    // Otherwise just under half of those blocks are enough to keep memory busy. Each block has a mailbox that must be
    // zeroed first, so beyond that number the grid grows only as far as its mailboxes are quick to zero.
    const Count enough = std::max<Count>(resident * 7 / 16, 1);
    return std::clamp(kiln::kQuicklyZeroed / kiln::mailbox_bytes(item_size), enough, resident);
  }

  Count item_size;
  Count pack;
  int threads;
  int rows;  // The packs that each thread loads from a tile.
  Count tile_items;
  // Whether blocks hand in their totals through mailboxes, or else count their arrivals with an atomic. Mailboxes are
  // quicker, until they are too large to zero quickly.
  bool mailboxes = item_size <= 24;

 private:
  static int threads_for(Count item_size) {
    // kiln::RangeFold loads items of up to 32 bytes straight to registers, so shared memory does not limit the block.
    if (item_size <= 32) return 512;
    // Items of up to 256 bytes pass through a tile in shared memory, which must hold at least one for each thread.
    if (item_size <= 128) return 128;
    if (item_size <= 256) return 64;
    // Larger items are read where they lie, with no tile.
    return 128;
  }

  // Beside its tile, a block keeps its warps' totals in shared memory. Both must leave room for a second block.
  static int tile_bytes(const kiln::Shapes& shapes) {
    constexpr int kTotalsBytes = 5 << 10;
    return std::min(kiln::kFoldTileBytes, kiln::shared_per_block(shapes, 2) - kTotalsBytes);
  }
};

}  // namespace reduction
