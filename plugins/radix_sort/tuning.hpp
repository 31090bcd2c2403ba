// Chooses, from the records' size and the architecture, how large radix_sort's tiles and buckets are.
#pragma once

#include <cmath>
#include <kiln/sdk.hpp>

#include "schedule.hpp"

namespace radix {

class Tuning {
  // sm_80, sm_90 and sm_100 have at least this much shared memory, and the others at most 100 KiB.
  static constexpr int kLargeSharedBytes = 160 << 10;
  // The static shared memory of each kernel fits in this many bytes.
  static constexpr int kStaticSplitBytes = 3072;
  static constexpr int kStaticBucketBytes = 512;
  static constexpr int kStaticFewBytes = 1024;
  // A block needs a thread for each digit, and the registers allow two blocks of twice that many.
  static constexpr int kFewestThreads = 256;
  static constexpr int kMostThreads = 512;
  // A thread of the split holds a register for each row.
  static constexpr int kMostRows = 32;

 public:
  // Wider keys are left to merge_sort. Their ranks would not fit in a register pair, and it is the faster for them.
  static bool takes(const kiln::Shapes& shapes) {
    return shapes["order"].rank_bits <= 64 && shapes["keys_in"].item_size <= 16;
  }

  explicit Tuning(const kiln::Shapes& shapes)
      : key_size(static_cast<int>(shapes["keys_in"].item_size)),
        value_size(static_cast<int>(shapes["values_in"].item_size)),
        rank_size_(shapes["order"].rank_bits <= 32 ? 4 : 8),
        large_shared_(shapes.shared_limit() >= kLargeSharedBytes),
        // The largest records of which a block of the fewest threads can hold a bucket.
        staged(value_size > 0 && key_size + value_size <= (large_shared_ ? 32 : 16)),
        most_cells(large_shared_ ? 8192 : 2048),
        most_root_bins(4 * most_cells) {
    choose_tile(kiln::shared_per_block(shapes, kSplitBlocks) - kStaticSplitBytes);
    // A third block hides more waiting. It is worth it while two levels and the root's counts still reach 1 GiB of
    // records.
    const bool three =
        choose_bucket(shapes, 3) && capacity() * kiln::Count{staged_size()} * most_root_bins > 1.1 * (1 << 30);
    if (three) return;
    // The lists take about 1.5 KiB of scratch for each bucket, so smaller buckets would need over a tenth of the input.
    const int least_bytes = shapes["order"].rank_bits > kNarrowBits ? 20 << 10 : 0;
    if (!choose_bucket(shapes, 2) || capacity() * staged_size() < least_bytes) choose_bucket(shapes, 1);
  }

  int tile() const { return split_threads * split_rows; }
  int capacity() const { return bucket_threads / 32 * 30 * bucket_words; }

  int root_bytes() const { return 4 * most_root_bins; }
  int split_bytes() const {
    const int for_tile = 4 * std::max(tile(), 8 * split_threads) + records_bytes(tile(), tile()) + most_cells;
    return std::max(for_tile, kPlanBytes + 8 * (most_cells + 1));
  }
  int bucket_bytes() const {
    return 4 * bucket_threads * bucket_words + records_bytes(bucket_threads * bucket_words, capacity());
  }
  // The most records that sort_few takes. Its time grows with their square, and is shared by the multiprocessors. At
  // this limit it takes about 17 us on an H100 for 32-bit ranks, and 26 for wider ones. The other kernels take 31.
  int most_few(const kiln::Module& module) const {
    const auto affordable = static_cast<int>(1100 * std::sqrt(module.device().multiprocessors));
    return std::min(affordable, (module.shared_limit() - kStaticFewBytes - few_bytes(0)) / rank_size_) / 32 * 32;
  }
  int few_bytes(int records) const {
    return 4 * kLongestSlice + records_bytes(kLongestSlice, kLongestSlice) + records * rank_size_;
  }
  int staged_size() const { return key_size + (staged ? value_size : 0); }

  int key_size;
  int value_size;  // 0 if there are no values

 private:
  int rank_size_;
  bool large_shared_;

 public:
  bool staged;  // See records.cuh.
  int most_cells;
  int most_root_bins;
  // Two blocks share a multiprocessor, so that one loads or waits while the other works.
  static constexpr int kSplitBlocks = 2;
  int split_threads = 0;
  int split_rows = 0;
  int bucket_blocks = 0;
  int bucket_threads = 0;
  int bucket_words = 0;

 private:
  int records_bytes(int keys, int values) const {
    return column_bytes(keys, key_size) + (staged ? column_bytes(values, value_size) : 0);
  }

  // The longest tile that fits. With fewer than 8 rows, the split's counters take more room than its order.
  void choose_tile(int bytes) {
    for (split_threads = kMostThreads;; split_threads = kFewestThreads) {
      split_rows = kMostRows;
      while (split_rows > 2 && (split_bytes() > bytes || tile() > 16384 || tile() % 128 != 0)) split_rows -= 2;
      if (split_rows >= 8 || split_threads == kFewestThreads) return;
    }
  }

  // The largest bucket of which `blocks` fit on a multiprocessor. It returns false if none does.
  bool choose_bucket(const kiln::Shapes& shapes, int blocks) {
    bucket_blocks = blocks;
    for (const int words : {20, 12}) {
      bucket_words = words;
      for (bucket_threads = kMostThreads; bucket_threads >= kFewestThreads; bucket_threads -= 32) {
        if (bucket_bytes() <= kiln::shared_per_block(shapes, blocks) - kStaticBucketBytes) return true;
      }
    }
    return false;
  }
};

}  // namespace radix
