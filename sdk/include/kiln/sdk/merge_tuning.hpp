// Chooses, from the items' sizes and the architecture, what the passes of a merge sort move and how large their tiles
// are. The algorithm's parameters are named `keys_in`, `values_in` and `op`. kiln/device/merge_pass.hpp explains the
// terms.
#pragma once

#include <bit>
#include <numeric>

#include "kiln/device/merge_layout.hpp"
#include "kiln/device/merge_pass.hpp"
#include "kiln/sdk.hpp"

namespace kiln::merging {

constexpr int kIndexSize = 4;

// Which columns are wide, and so which records the passes move:
//
//   no wide column   a key and its value
//   wide values      a key and an index
//   wide keys        an index alone, through which the comparator reads the key
struct Records {
  // Past this size, moving a record in every level of every pass costs more than gathering it once.
  static constexpr int kLargestMovedRecord = 40;
  // A record that is too large keeps moving its key, beside an index, if the key has at most this size.
  static constexpr int kLargestKeyBesideIndex = 32;
  // A block that moves a wide column holds this much of it.
  static constexpr int kMoveTileBytes = 16 << 10;

  explicit Records(const Shapes& shapes)
      : key_size(static_cast<int>(shapes["keys_in"].item_size)),
        value_size(static_cast<int>(shapes["values_in"].item_size)),
        wide(key_size + value_size > kLargestMovedRecord),
        wide_keys(wide && key_size > kLargestKeyBesideIndex),
        wide_values(wide && value_size > 0) {}

  int moved_key_size() const { return wide_keys ? kIndexSize : key_size; }
  int moved_value_size() const {
    if (wide_keys) return 0;
    return wide_values ? kIndexSize : value_size;
  }
  int moved_size() const { return moved_key_size() + moved_value_size(); }
  int move_tile_items() const { return kMoveTileBytes / std::max(key_size, value_size); }

  int key_size;
  int value_size;  // 0 if there are no values
  bool wide;       // whether either column is
  bool wide_keys;
  bool wide_values;
};

class TileTuning {
  static constexpr int kThreads = 256;
  // The kernels' static shared memory fits in this many bytes.
  static constexpr int kStaticBytes = 1024;
  // sm_80, sm_90 and sm_100 have at least this much shared memory, and the others at most 100 KiB.
  static constexpr int kLargeSharedBytes = 160 << 10;
  // In each level of merging, a thread searches for its merge path and then merges its records. With this few records
  // for each thread, the search outweighs the merging.
  static constexpr int kTooFewPerThread = 5;
  // A thread sorts half of its records in registers, which limits their number.
  static constexpr int kMostPerThread = 63;
  // Up to this size, records still make long enough tiles in a fraction of the shared memory.
  static constexpr int kSmallRecord = 8;
  // A pass pads each piece by up to a granule at either end (see TileShape). A buffer has at least this many
  // granules for each way, so that the padding takes at most a quarter of it.
  static constexpr int kGranulesPerWay = 8;
  // Scratch may exceed the input's size by a tenth. With wide columns, the indices take nearly all of that tenth, and
  // little is left for the cuts, which take 8 bytes for each way of each tile. So where a small shared memory makes
  // tiles short, a tile has at least this many records for each way.
  static constexpr int kIndicesPerWay = 128;

 public:
  TileTuning(const Shapes& shapes, const Records& records) : shapes_(shapes), records_(records) {}

  TileShape shape() const {
    // The fewest records whose keys, and whose values, fill whole 16-byte words.
    const int granule = 16 / std::gcd(std::gcd(records_.moved_key_size(), records_.moved_value_size()), 16);
    // A multiple of 16 records keeps the second buffer aligned as the first is.
    const int capacity = std::min(capacity_in(shared_parts()), (kMostPerThread + 1) * kThreads) / 16 * 16;
    return {.threads = kThreads,
            .blocks = blocks(),
            .capacity = capacity,
            .granule = granule,
            .most_per_thread = odd_up_to(std::min((capacity - granule - 1) / kThreads, kMostPerThread)),
            .most_ways = most_ways(capacity, granule)};
  }

 private:
  bool large_shared() const { return shapes_.shared_limit() >= kLargeSharedBytes; }

  // A comparator that reads global memory needs more warps to hide its latency, and gains from a larger L1 cache.
  bool favours_cache() const {
    return (records_.wide_keys || shapes_["op"].indirect != 0) && records_.moved_size() <= kSmallRecord;
  }

  // Two blocks share a multiprocessor, so that one loads while the other merges, unless their tiles would be too short.
  int blocks() const {
    if (favours_cache()) return large_shared() ? 4 : 2;
    return large_shared() || capacity_in(2) > kTooFewPerThread * kThreads ? 2 : 1;
  }

  // Each block gets one of this many equal parts of a multiprocessor's shared memory. What no block takes serves as L1
  // cache. Where the cache is favoured, the blocks take only two sevenths in all.
  int shared_parts() const { return favours_cache() ? blocks() * 7 / 2 : blocks(); }

  // The records that each of a block's two buffers could hold in one of `parts` parts.
  int capacity_in(int parts) const {
    return (shared_per_block(shapes_, parts) - kStaticBytes) / (2 * records_.moved_size());
  }

  int most_ways(int capacity, int granule) const {
    int ways = std::min(capacity / (kGranulesPerWay * granule), kMostWays);
    if (records_.wide && !large_shared()) ways = std::min(ways, capacity / kIndicesPerWay);
    return static_cast<int>(std::bit_floor<unsigned>(std::max(ways, 2)));
  }

  const Shapes& shapes_;
  const Records& records_;
};

}  // namespace kiln::merging
