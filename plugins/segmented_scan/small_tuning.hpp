// Which calls go to scan_small, and its grid. small.cuh explains the kernel and its terms.
#pragma once

#include "tuning.hpp"

namespace segment_scan {

class SmallTuning {
 public:
  static constexpr int kThreads = 512;

  explicit SmallTuning(const Shapes& shapes) : item_size_(shapes["in"].item_size), batch_rows_(rows_for(item_size_)) {}

  // Larger items take too many shuffles.
  bool has_kernel() const { return item_size_ <= 32; }

  void describe(Recipe& recipe) const {
    recipe.constant("small_threads", kThreads);
    recipe.constant("batch_rows", batch_rows_);
  }

  // One block may get nearly all the items, and the limit on their bytes bounds the time of that worst case. Segments
  // that are very many, or long on average, are faster in tiles in any case.
  bool suits(Count n, Count segments) const {
    constexpr Count kMostBytes = 4 << 20;
    constexpr Count kMostSegments = 16 << 10;
    constexpr Count kMostAverageBytes = 32 << 10;
    return has_kernel() && n <= kMostBytes / item_size_ && segments <= kMostSegments &&
           n * item_size_ <= segments * kMostAverageBytes;
  }

  // A block takes as few segments as it can if the GPU is to hold all blocks at once. The more it has, the longer it
  // would take to go through them in turn, and so the longer a segment may be that a warp takes by itself.
  SmallPlan plan(Count segments, const Kernel& kernel) const {
    const Count in_block = std::min<Count>(divide_up(segments, kernel.resident_blocks()), kThreads / 32);
    const Count batches = in_block == 1 ? 1 : 2 * in_block;
    return {.in_block = static_cast<int>(in_block), .longest_short = static_cast<int>(batches * 32 * batch_rows_)};
  }

 private:
  // A lane holds about 32 bytes of a batch.
  static Count rows_for(Count item_size) {
    if (item_size <= 4) return 8;
    return item_size <= 8 ? 4 : 2;
  }

  Count item_size_;
  Count batch_rows_;
};

}  // namespace segment_scan
