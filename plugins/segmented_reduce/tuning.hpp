// How large the windows and chunks of segmented_reduce are, and how its first kernel shares out the segments.
#pragma once

#include <kiln/sdk.hpp>

#include "layout.hpp"

namespace segmented {

using kiln::Count;
using kiln::divide_up;

constexpr Count kScratchPart = 2 << 20;  // bytes for the list of long segments, and as many for partial totals

struct Tuning {
  explicit Tuning(const kiln::Shapes& shapes) : item_size(shapes["in"].item_size), pack(shapes["in"].pack) {
    if (!staged) return;
    // Narrow items need more warps to keep memory busy, and wide ones more registers and longer windows.
    const bool wide = item_size > 32;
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
      // With hardly any, the second kernel spreads them further.
      return {static_cast<int>(for_block), 1, segments < resident_blocks / 2 ? chunk : 4 * chunk, true};
    }
    // Segments that are known to be short fill a window, or the lanes.
    const Count filling = staged ? std::clamp<Count>(window / std::max<Count>(longest, 1), 1, 32) : 1;
    const Count for_warp = std::max(divide_up(for_block, 2 * kWarps), filling);
    const Count batch = std::min<Count>(for_warp, 32);
    return {static_cast<int>(batch), static_cast<int>(std::min(for_warp / batch, kMostRounds)), 3 * chunk / 8, false};
  }

  Count item_size;
  Count pack;
  bool staged = item_size <= 128;                // whether a warp's window is in shared memory
  int resident = 1;                              // blocks on a multiprocessor
  Count most_shared = 1;                         // segments in a block's batch
  Count window = item_size <= 256 ? 1024 : 128;  // items
  Count chunk = 2048;                            // items of a long segment, for one block
};

}  // namespace segmented
