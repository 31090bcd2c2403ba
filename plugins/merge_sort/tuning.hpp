// How merge_sort represents its records, and how large its tiles and passes are.
#pragma once

#include <kiln/sdk.hpp>
#include <numeric>

#include "layout.hpp"

namespace sorting {

using kiln::Count;
using kiln::divide_up;

constexpr Count kIndexSize = 4;

struct Tuning {
  explicit Tuning(const kiln::Shapes& shapes)
      : key_size(shapes["keys_in"].item_size), value_size(shapes["values_in"].item_size) {
    constexpr Count kWidestRecord = 40;
    wide_keys = key_size + value_size > kWidestRecord && key_size + kIndexSize > kWidestRecord - 4;
    wide_values = key_size + value_size > kWidestRecord && value_size > 0;
    moved_key = wide_keys ? kIndexSize : key_size;
    moved_value = wide_keys ? 0 : wide_values ? kIndexSize : value_size;
    const Count record = moved_key + moved_value;
    granule = static_cast<int>(16 / std::gcd(std::gcd(moved_key, moved_value), 16));

    // Two blocks share a multiprocessor, so that one loads while the other merges. Where shared memory is small, that
    // would leave wide records so short a tile that searching outweighs merging, and then one block takes it all.
    constexpr Count kFewestPerThread = 5;
    const auto records_in = [&](int parts) {
      // A tile has two sides, between which the levels of a merge go back and forth.
      return (kiln::shared_per_block(shapes, parts) - 1024) / (2 * record);
    };
    const bool roomy = shapes.shared_limit() >= 160 << 10;
    blocks = roomy || records_in(2) > kFewestPerThread * threads ? 2 : 1;
    Count room = records_in(blocks);

    // A comparator that reads memory needs more warps to hide that, and a share of the multiprocessor's memory as its
    // cache.
    if ((wide_keys || shapes["op"].indirect != 0) && record <= 8) {
      blocks = roomy ? 4 : 2;
      room = records_in(7 * blocks / 2);
    }

    side = static_cast<int>(std::min<Count>(room, 64 * threads) / 16 * 16);
    run = kiln::odd_up_to(std::min<Count>((side - granule - 1) / threads, 63));
    shared_bytes = static_cast<int>(2 * side * record + 512);
    most_ways = static_cast<int>(std::clamp<Count>(std::bit_floor<unsigned>(side / (8 * granule)), 2, kMostWays));
    // Indices take nearly all of the tenth of spare scratch, and short tiles have many cuts.
    if ((wide_keys || wide_values) && !roomy)
      most_ways = std::clamp<int>(std::bit_floor<unsigned>(side / 128), 2, most_ways);
  }

  Count tile_bytes() const { return side * (moved_key + moved_value); }

  Count key_size;
  Count value_size;
  bool wide_keys;
  bool wide_values;
  Count moved_key;  // the sizes of what the passes move
  Count moved_value;
  int granule;  // so many records fill whole 16-byte words in each column
  int threads = 256;
  int blocks;  // on one multiprocessor
  int side;    // records
  int run;     // the records of a thread in a full tile
  int shared_bytes;
  int most_ways;
};

// The work for one input: tiles are sorted, and then merged in passes of about equal ways.
class Schedule {
 public:
  Schedule(const Tuning& tuning, Count n, Count multiprocessors)
      : tuning_(tuning), n_(n), multiprocessors_(multiprocessors) {
    // A small input takes shorter runs, which finish sooner: as short as saves a pass, or else fills the GPU once.
    const Count units = divide_up(n, tuning.threads);
    const auto run_for = [&](Count wanted_tiles) { return divide_up(units, wanted_tiles) | 1; };
    const Count no_pass = std::min(tuning.run, 17);
    const Count one_pass = std::min(tuning.run, 33);
    run = static_cast<int>(run_for(1) <= no_pass                   ? run_for(1)
                           : run_for(tuning.most_ways) <= one_pass ? run_for(tuning.most_ways)
                           : run_for(multiprocessors) <= tuning.run
                               ? run_for(multiprocessors)
                               : std::min<Count>(run_for(tuning.blocks * multiprocessors), tuning.run));
    tiles = divide_up(units, run);

    // Finding cuts costs in proportion to the ways, so large inputs take fewer.
    const Count most_ways = tiles <= kMostWays * kMostWays ? tuning.most_ways : std::min(tuning.most_ways, 16);
    for (Count reach = 1; reach < tiles; reach *= most_ways) ++passes;
    levels_ = std::bit_width(static_cast<std::uint64_t>(std::max<Count>(tiles, 1) - 1));
  }

  // Each pass's, but for its scratch.
  Pass pass(int index) const {
    const int done = levels_ * index / passes;
    const int lanes = 1 << (levels_ * (index + 1) / passes - done);
    const Count run_length = Count{run} * tuning_.threads << done;
    const Count group = std::min(run_length * lanes, n_);
    const int ways = static_cast<int>(divide_up(group, run_length));

    // Each run is loaded in whole granules, and a tile may be longer than planned by twice the tolerance.
    const Count room = tuning_.side - 2 * tuning_.granule * (ways + 1);
    const Count longest = room - room / 16;
    // As many tiles as give each multiprocessor the same number, but none so short that its cuts are slow to find.
    const Count even = divide_up(n_, longest * multiprocessors_) * multiprocessors_;
    const Count group_tiles = std::max(divide_up(group, longest), std::min(even / divide_up(n_, group), group / 1024));
    const Count tile_length = divide_up(group, group_tiles);
    const Count tolerance = std::min((room - tile_length) / 2, tile_length / 4);
    const Count all = n_ / group * divide_up(group, tile_length) + divide_up(n_ % group, tile_length);
    // Few cuts are found sooner in many small blocks, and many with less overlap in large ones.
    const int teams = static_cast<int>(
        std::clamp<Count>(divide_up(all, multiprocessors_) * lanes / 32 * 32, std::max(2 * lanes, 32), kCutThreads) /
        lanes);
    return {n_,
            run_length,
            nullptr,
            nullptr,
            static_cast<unsigned>(all),
            static_cast<unsigned>(divide_up(group, tile_length)),
            static_cast<int>(tile_length),
            static_cast<int>(tolerance),
            ways,
            lanes,
            teams};
  }

  int run;
  Count tiles;
  int passes = 0;

 private:
  const Tuning& tuning_;
  Count n_;
  Count multiprocessors_;
  int levels_;
};

}  // namespace sorting
