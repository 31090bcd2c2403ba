// How large the windows and chunks of segmented_reduce are, and how its kernels share out the work.
#pragma once

#include <kiln/sdk.hpp>

#include "layout.hpp"

namespace segmented {

using kiln::Count;
using kiln::divide_up;

constexpr Count kScratchPart = 2 << 20;  // bytes for the list of long segments, and as many for partial totals
constexpr Count kFewestRows = 32;        // in a part of a column

struct Tuning {
  explicit Tuning(const kiln::Shapes& shapes) : item_size(shapes["in"].item_size), pack(shapes["in"].pack) {
    if (!staged) return;
    // Narrow items need more warps to keep memory busy, and wide ones more registers and longer windows.
    resident = std::min(item_size < 4 ? 10 : wide ? 4 : 8, shapes.shared_limit() / (16 << 10));
    Count bytes = std::min(shared_per_block(shapes, resident) / kWarps, wide ? 11700 : 6400) - 32;
    // Gathers need registers, and each one in flight takes a line of L1, which is what shared memory leaves.
    if (shapes["in"].indirect != 0 && item_size <= 16) {
      bytes = std::min<Count>(bytes, 3300);
      resident = std::min(resident, 5);
    }
    most_shared = wide ? 8 : 16;
    window = (bytes / item_size - most_shared - 2 * pack - 1) / 16 * 16;
    chunk = 16 * window;
  }

  Count most_chunks() const { return std::min<Count>(1024, kScratchPart / 4 / item_size); }  // of one segment

  // There are enough blocks for several waves, so that the GPU evens out their lengths. Where segments are few, a
  // block's warps work together on the longer ones. None has more than `longest` items.
  Batches share_out(Count segments, Count longest, Count resident_blocks) const {
    constexpr Count kMostRounds = 8;
    const Count for_block = divide_up(segments, 2 * resident_blocks);
    if (for_block <= most_shared && (longest > window || !staged)) {
      return {static_cast<int>(for_block), 1, most_for_block(segments, resident_blocks), true};
    }
    // Segments that are known to be short fill a window, or the lanes, once there are enough to go round.
    const Count filling = staged ? std::clamp<Count>(window / std::max<Count>(longest, 1), 1, 32) : 1;
    const Count for_warp = std::max(divide_up(for_block, 2 * kWarps), std::min(filling, for_block));
    const Count batch = std::min<Count>(for_warp, 32);
    return {static_cast<int>(batch), static_cast<int>(std::min(for_warp / batch, kMostRounds)), 3 * chunk / 8, false};
  }

  // The same for rows that all have `length` items. Long ones go out in small batches, so all blocks end together.
  Batches share_rows(Count rows, Count length, Count resident_blocks) const {
    if (!staged || length <= window) return share_out(rows, length, resident_blocks);
    const Count batch = std::min(divide_up(kWarps * window, length), divide_up(rows, 2 * resident_blocks));
    return {static_cast<int>(std::min(batch, most_shared)), 1, most_for_block(rows, resident_blocks), true};
  }

  // The longest segment that a block folds alone. With hardly any segments, the second kernel spreads them further.
  Count most_for_block(Count segments, Count resident_blocks) const {
    if (segments >= resident_blocks / 2) return 4 * chunk;
    return item_size > 8 ? chunk / 2 : chunk;
  }

  // Whether fold_thin suits these columns. It gives a block to each set of them, which short ones would waste.
  bool thin(const ColumnPass& pass) const {
    if (wide || pass.stride > kMostThin || pass.length <= kFewestRows) return false;
    return pass.outer <= 256 || pass.length * pass.stride >= (item_size > 8 ? 2 : 1) * window;
  }

  // Cuts each column into at most `room` parts, while there are too few to fill the GPU, and returns the blocks that
  // they need. Only the first pass reads packs.
  Count cut_columns(ColumnPass& pass, bool first_pass, Count room, Count resident_blocks) const {
    const bool packs = pass.stride % pack == 0 || (pack >= 4 && pass.stride >= 2 * pack && item_size <= 16);
    pass.width = first_pass && packs ? static_cast<int>(pack) : 1;
    const Count threads = pass.outer * pass.across();
    const bool by_blocks = thin(pass);
    const Count wanted = by_blocks ? 4 * resident_blocks / pass.outer : resident_blocks * kColumnThreads / threads;
    const Count fewest_rows = std::max(by_blocks ? kWarps * window / pass.stride : 0, kFewestRows);
    const Count parts = std::max<Count>(std::min({wanted, room, pass.length / fewest_rows}), 1);
    pass.rows = std::max<Count>(divide_up(pass.length, parts), 1);
    pass.parts = std::max<Count>(divide_up(pass.length, pass.rows), 1);
    return by_blocks ? pass.outer * pass.parts : divide_up(threads * pass.parts, kColumnThreads);
  }

  Count item_size;
  Count pack;
  bool wide = item_size > 32;
  bool staged = item_size <= 128;                // whether a warp's window is in shared memory
  int resident = 1;                              // blocks on a multiprocessor
  Count most_shared = 1;                         // segments in a block's batch
  Count window = item_size <= 256 ? 1024 : 128;  // items
  Count chunk = 2048;                            // items of a long segment, for one block
};

}  // namespace segmented
