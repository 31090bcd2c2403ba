// The sizes that segmented_reduce works in. segmented_reduce.cuh explains the words.
#pragma once

#include <kiln/sdk.hpp>

#include "column_pass.hpp"
#include "schedule.hpp"

namespace segmented {

// The bytes of scratch for the list of long segments. There are as many again for the totals of chunks or parts.
constexpr Count kScratchBytes = 2 << 20;
// The fewest rows in a part of a column. So each pass leaves at most a thirty-second of what it read.
constexpr Count kFewestRows = 32;

class Tuning {
 public:
  explicit Tuning(const kiln::Shapes& shapes) : item_size(shapes["in"].item_size), pack(shapes["in"].pack) {
    if (staged) size_windows(shapes);
  }

  // The most chunks of one segment. Their totals take at most a quarter of kScratchBytes, and there are at most 8 of
  // them for each thread of the block that folds them.
  Count most_chunks() const { return std::min<Count>(8 * kThreads, kScratchBytes / 4 / item_size); }

  // The rules for segments of at most `longest` items. If they are `equal`, each has just that many. `resident_blocks`
  // and `long_blocks` are how many blocks of fold_batches and of fold_long the GPU holds at once.
  ScheduleRules schedule_rules(Count longest, bool equal, Count resident_blocks, Count long_blocks) const {
    ScheduleRules rules{.by_block_up_to = block_batch,
                        .block_batch = static_cast<int>(block_batch),
                        .fill_window = 1,
                        .resident_blocks = static_cast<int>(resident_blocks),
                        .long_blocks = static_cast<int>(long_blocks),
                        // A warp keeps a segment of up to 3/8 of a chunk, which is six windows if they are staged. A
                        // longer one would hold up the rest of its block.
                        .longest_for_warp = static_cast<int>(3 * chunk / 8),
                        // These two apply where batches go to whole blocks. If every block has work, spreading a
                        // segment over the GPU gains little. With hardly any segments it pays much sooner, and sooner
                        // still for items of more than 8 bytes, which are slow to fold.
                        .longest_on_busy_gpu = static_cast<int>(4 * chunk),
                        .longest_on_idle_gpu = static_cast<int>(item_size > 8 ? chunk / 2 : chunk),
                        .lists_long = true};
    if (!staged) return rules;
    if (longest <= window) {
      // Any segment fits in one window, so a block gains nothing by splitting it. Batches always go to single warps.
      rules.by_block_up_to = 0;
      rules.fill_window = static_cast<int>(std::min<Count>(window / std::max<Count>(longest, 1), 32));
    } else if (equal) {
      // Equal segments that are longer than a window always go to whole blocks. A batch has just enough of them to give
      // each warp about one window. Blocks are then short, and all end at about the same time.
      rules.by_block_up_to = ScheduleRules::kNoLimit;
      rules.block_batch = static_cast<int>(std::min(ceil_div(kWarps * window, longest), block_batch));
    }
    return rules;
  }

  // Whether fold_thin suits these columns. It gives at least a block to each of the pass's `outer` matrices, which is
  // wasteful if those are both many and small.
  bool thin(const ColumnPass& pass) const {
    constexpr Count kFewMatrices = 256;
    if (is_heavy(item_size) || pass.stride > kMostThin || pass.length <= kFewestRows) return false;
    const Count worth_a_block = item_size > 8 ? 2 * window : window;
    return pass.outer <= kFewMatrices || pass.length * pass.stride >= worth_a_block;
  }

  // Cuts a pass for fold_thin. It aims at several waves of blocks, each with at least one window for each warp.
  void cut_for_blocks(ColumnPass& pass, Count resident_blocks) const {
    constexpr Count kWaves = 4;
    pass.width = static_cast<int>(pass.stride);
    pass.block_workers = 1;
    pass.busy_workers = kWaves * resident_blocks;
    pass.fewest_rows = std::max(kWarps * window / pass.stride, kFewestRows);
    pass.cut();
  }

  // Cuts a pass for fold_columns or fold_long_columns. Only the pass that reads the input loads packs. It does so if
  // every row is aligned alike, or else if packs are worth shifting into place (see kiln::kNarrow).
  void cut_for_threads(ColumnPass& pass, bool reads_input, Count resident_blocks) const {
    const bool worth_shifting = pack >= 4 && item_size <= 16 && pass.stride >= 2 * pack;
    const bool packs = reads_input && (pass.stride % pack == 0 || worth_shifting);
    pass.width = packs ? static_cast<int>(pack) : 1;
    pass.block_workers = kColumnThreads;
    pass.busy_workers = resident_blocks * kColumnThreads;
    pass.fewest_rows = kFewestRows;
    pass.cut();
  }

  Count item_size;
  Count pack;
  // Whether windows pass through shared memory. Too few items of over 128 bytes would fit, so those are read where they
  // lie, and a window only limits how far a warp goes in one step. The initial values of the next four members are for
  // such items. For all others, size_windows() replaces them.
  bool staged = item_size <= 128;
  int resident = 1;                              // The blocks that a multiprocessor is meant to hold.
  Count block_batch = 1;                         // The most segments in a batch that goes to a whole block.
  Count window = item_size <= 256 ? 1024 : 128;  // The items in a window.
  Count chunk = 2048;                            // The usual items in a chunk. See Chunks for the exceptions.

 private:
  // Divides a multiprocessor's shared memory among blocks, and each block's among its warps.
  void size_windows(const kiln::Shapes& shapes) {
    // Items of under 4 bytes need more warps to keep memory busy. Heavy ones need more registers and longer windows.
    // In each case the windows together take about 200 KiB, which is nearly all that an H100's multiprocessor has.
    resident = item_size < 4 ? 10 : 8;
    Count window_bytes = 6400;
    block_batch = 16;
    if (is_heavy(item_size)) {
      resident = 4;
      window_bytes = 11700;
      block_batch = 8;
    }

    // A GPU with less shared memory gets fewer blocks before it gets very short windows.
    constexpr int kLeastBlockBytes = 16 << 10;
    constexpr Count kAlignmentSlack = 32;  // A window lies in its buffer as misaligned as it is in the input.
    resident = std::min(resident, shapes.shared_limit() / kLeastBlockBytes);
    window_bytes = std::min<Count>(window_bytes, kiln::shared_per_block(shapes, resident) / kWarps) - kAlignmentSlack;

    // An input that reads memory at random, such as a gather, gets fewer blocks and shorter windows. It needs more
    // registers, and each of its loads in flight takes a line of the L1 cache, which has only what shared memory
    // leaves.
    if (shapes["in"].indirect != 0 && item_size <= 16) {
      constexpr Count kGatherWindowBytes = 3300;
      constexpr int kGatherResident = 5;
      window_bytes = std::min(window_bytes, kGatherWindowBytes);
      resident = std::min(resident, kGatherResident);
    }

    // A warp's bytes must also hold its totals for join_warps(), and a pack of slack at either end of the window. A
    // multiple of 16 items keeps each window aligned like the one before.
    const Count other_items = block_batch + 2 * pack + 1;
    window = (window_bytes / item_size - other_items) / 16 * 16;
    chunk = 4 * kWarps * window;  // Each warp of fold_long takes four windows of a chunk.
  }
};

}  // namespace segmented
