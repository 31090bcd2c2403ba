// How fold_batches divides the segments among warps and blocks. The host works that out for a number of segments that
// it knows, and the kernels do for one that lies on the device.
#pragma once

#include "layout.hpp"

namespace segmented {

struct Schedule {
  Count segments;
  Count tiles;
  Count longest;  // A segment with more items than this is long, and is left to fold_long.
  int batch;      // The segments in a batch, which are at most 32.
  int rounds;     // The batches that a warp, or a whole block, takes one after another.
  int spread;     // Where segments are few, each long one is cut into this many chunks, to give every block one.
  bool by_block;  // Whether all the warps of a block take the same batch, or each takes its own.
};

// All that decides a schedule, except the number of segments. Tuning::schedule_rules() fills it in.
struct ScheduleRules {
  // A wave is as many blocks as the GPU holds at once. The grid aims at this many waves, so that the GPU evens out
  // blocks that take longer than others. Where each warp has batches of its own, the aim is twice as many.
  static constexpr int kWaves = 2;
  // More rounds would make blocks so long that the last ones leave the GPU idle.
  static constexpr int kMostRounds = 8;
  static constexpr Count kNoLimit = ~0ULL >> 1;

  constexpr Schedule schedule(Count segments) const {
    const Count at_least_one = larger(segments, 1);
    const Count per_block = ceil_div(at_least_one, kWaves * resident_blocks);
    Schedule result = per_block <= by_block_up_to ? for_blocks(segments, per_block) : for_warps(per_block);
    result.segments = segments;
    result.tiles = ceil_div(segments, result.batch * result.rounds * (result.by_block ? 1 : kWarps));
    result.spread = static_cast<int>(long_blocks / at_least_one);
    if (!lists_long) result.longest = kNoLimit;
    return result;
  }

  // The next two fill in what depends on whether batches go to whole blocks or to warps. `per_block` is a block's share
  // of the segments in a grid of kWaves waves.
  constexpr Schedule for_blocks(Count segments, Count per_block) const {
    Schedule result{};
    result.by_block = true;
    result.batch = static_cast<int>(smaller(per_block, block_batch));
    result.rounds = 1;
    result.longest = segments >= resident_blocks / 2 ? longest_on_busy_gpu : longest_on_idle_gpu;
    return result;
  }

  constexpr Schedule for_warps(Count per_block) const {
    // Filling a window matters more than having many waves, as long as there are enough segments to go round.
    const Count per_warp = larger(ceil_div(per_block, 2 * kWarps), smaller(fill_window, per_block));
    Schedule result{};
    result.batch = static_cast<int>(smaller(per_warp, 32));
    result.rounds = static_cast<int>(smaller(larger(per_warp / 32, 1), kMostRounds));
    result.longest = longest_for_warp;
    return result;
  }

  Count by_block_up_to;  // Batches go to whole blocks, if a block's share of the segments is at most this.
  int block_batch;       // The most segments in such a batch.
  int fill_window;       // This many segments are sure to fit in one window, or else it is 1.
  int resident_blocks;   // The blocks of fold_batches that the GPU holds at once.
  int long_blocks;       // The grid of fold_long.
  int longest_for_warp;  // These three are the choices for Schedule::longest.
  int longest_on_busy_gpu;
  int longest_on_idle_gpu;
  bool lists_long;  // Whether fold_long follows. If not, fold_batches finishes every segment, however long.
};

}  // namespace segmented
