// How the sort of `n` records is cut up, and how long its lists can get. The host takes scratch by it, and count_root
// applies it to the real count, so nothing here uses the standard library.
#pragma once

#include "layout.hpp"

namespace radix {

constexpr Count divide_up(Count a, Count b) { return (a + b - 1) / b; }
constexpr Count smaller(Count a, Count b) { return a < b ? a : b; }
constexpr Count larger(Count a, Count b) { return a > b ? a : b; }

// The largest power of two that is at most `wanted`, within limits that are powers of two.
constexpr int power_of_two_near(Count wanted, int least, int most) {
  int power = least;
  while (power < most && 2 * power <= wanted) power *= 2;
  return power;
}

// A segment gets a bin for this many records, which is dozens of bins for each bucket.
constexpr int kRecordsPerBin = 256;
constexpr int kFewestBins = 64;
constexpr int kFewestGenerousBins = 1024;
// No child is planned to be smaller than this part of the bucket that the plan aims for.
constexpr int kSmallestChildDivisor = 4;

// Buckets are seldom quite full, because they are made of whole cells.
constexpr float kUsualFill = 0.9F;
// Ranks of up to this many bits are always sorted from the lowest digit, which crosses memory no more often than one
// level and the buckets would.
constexpr int kNarrowBits = 16;

// All that the schedule depends on, but for the count.
struct Limits {
  int bits;  // of the ranks
  int digit_bits;
  int digits;  // the most children of a segment, which is 2^digit_bits
  int shortest_tile;
  int longest_tile;
  int capacity;  // of a bucket
  int most_cells;
  int most_root_bins;
  int split_blocks;  // that the GPU holds at once
  int bucket_blocks;
  int multiprocessors;

  // Those that a sort from the lowest digit has, at most.
  constexpr int passes() const { return (bits + digit_bits - 1) / digit_bits; }
  constexpr bool narrow() const { return bits <= kNarrowBits; }
};

// The most entries that each list and pool can need, for the count or any smaller one.
struct Room {
  Count segments = 0;  // This and the next two are for one level.
  Count chunks = 0;
  Count tiles = 0;
  Count buckets = 0;
  Count counts = 0;
  Count row_words = 0;
  Count table_bytes = 0;
};

// What count_root needs of the schedule. The host works it out, unless the count lies on the device.
struct Sizes {
  Grain grain;
  int root_bins;
  unsigned root_blocks;
  Count counts;  // This and the next are the words of each pool that must be zeroed.
  Count row_words;
};

class Schedule {
  // Smaller buckets than this would mostly wait for barriers.
  static constexpr int kSmallestBucket = 512;
  static constexpr int kShortestChunk = 8192;
  // One block plans the root while all others wait, so it gets fewer cells than a later segment would.
  static constexpr int kRecordsPerRootCell = 512;
  // Each block gets this many chunks, so that they finish at about the same time.
  static constexpr int kChunksPerBlock = 8;

 public:
  constexpr Schedule(const Limits& limits, Count n) : limits_(limits), n_(n) {}

  // A small input gets small tiles and buckets, so that it spreads over the GPU.
  constexpr Grain grain() const {
    const Count tile =
        divide_up(larger(n_, 1), Count{limits_.split_blocks} * limits_.shortest_tile) * limits_.shortest_tile;
    const Count bucket = larger(divide_up(n_, limits_.bucket_blocks), kSmallestBucket);
    return {.tile = static_cast<int>(smaller(tile, limits_.longest_tile)),
            .bucket = static_cast<int>(smaller(bucket, limits_.capacity)),
            .chunk = larger(divide_up(n_, Count{kChunksPerBlock} * limits_.split_blocks), kShortestChunk)};
  }

  // More bins than the table has cells help only where the next level can use their counts.
  constexpr int root_bins() const {
    const int cells = power_of_two_near(n_ / kRecordsPerRootCell, kFewestGenerousBins, limits_.most_cells);
    return cells < limits_.most_cells ? cells : power_of_two_near(n_ / 1024, cells, limits_.most_root_bins);
  }

  // The counters of count_root: one for each bin, or for each digit of each pass.
  constexpr int root_counters() const {
    return static_cast<int>(larger(limits_.narrow() ? 0 : root_bins(), Count{limits_.passes()} * kMostDigits));
  }

  // Each block of count_root adds all of its bins to global memory, so it should count more records than that.
  constexpr Count root_blocks() const { return smaller(n_ / (4 * kRootThreads) + 1, limits_.multiprocessors); }

  constexpr Room room() const {
    const Count digits = limits_.digits;
    // Whole tiles and buckets. A smaller count has shorter ones, but then no more than the GPU holds.
    const Count tiles = larger(n_ / limits_.longest_tile, smaller(n_ / limits_.shortest_tile, limits_.split_blocks));
    if (limits_.narrow()) return {.tiles = tiles + 1, .row_words = (tiles + kMostPasses) * digits};
    const Count segments = n_ / limits_.capacity + 1;  // of one level, since each is longer than a bucket
    const Count generous = smaller(segments, digits);  // the segments of a generous level
    const Count buckets = larger(n_ / limits_.capacity, smaller(n_ / kSmallestBucket, limits_.bucket_blocks)) + 1;
    // The children of a level that is not generous. Each segment rounds its own number up.
    const Count children = kSmallestChildDivisor * buckets + segments;
    const Count counts = smaller(n_ / kRecordsPerBin + segments * kFewestBins, segments * limits_.most_cells) +
                         generous * kFewestGenerousBins;
    // The levels that can have so many segments. One that does not sample either takes 5 bits off a segment's range, or
    // leaves segments that are several times shorter, which a few levels then finish.
    const Count levels = kSampledLevels + limits_.bits / 5 + 3;
    return {.segments = segments,
            .chunks = smaller(n_ / kShortestChunk, Count{kChunksPerBlock} * limits_.split_blocks) + segments,
            .tiles = tiles + segments,
            // Buckets come from all levels. Beside the even ones, a few short ones may lie around each segment, and a
            // generous level may give each rank its own.
            .buckets = 2 * children + 4 * levels * segments + smaller(n_, (generous + 1) * digits),
            .counts = counts,
            .row_words = (tiles + larger(generous, kMostPasses)) * digits + children,
            .table_bytes = larger(counts, root_bins()) + 16 * segments};
  }

  constexpr Sizes sizes() const {
    const Room most = room();
    return {.grain = grain(),
            .root_bins = root_bins(),
            .root_blocks = static_cast<unsigned>(root_blocks()),
            .counts = most.counts,
            .row_words = most.row_words};
  }

 private:
  Limits limits_;
  Count n_;
};

}  // namespace radix
