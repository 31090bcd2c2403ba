// Divides the sort of `n` records into tiles and passes. The host does this if it knows `n`, and otherwise sort_tiles
// does, so nothing here uses the standard library.
#pragma once

#include "layout.hpp"

namespace sorting {

class Schedule {
  // Longer tiles take longer to sort, but may save a pass. sort_tiles gives a thread up to this many records if a
  // single tile then holds the input, and up to the second number if a single pass can then merge all the tiles.
  static constexpr int kMostPerThreadForNoPass = 17;
  static constexpr int kMostPerThreadForOnePass = 33;
  // Finding cuts costs in proportion to the ways. So an input of more tiles than two passes can merge takes fewer ways.
  static constexpr int kManyTiles = kMostWays * kMostWays;
  static constexpr int kWaysForManyTiles = 16;
  // A pass makes no tiles shorter than this just to spread its work, because their cuts would be slow to find.
  static constexpr int kShortestSpreadTile = 1024;

 public:
  constexpr Schedule(const TileShape& shape, Gpu gpu, Count n)
      : shape_(shape), gpu_(gpu), n_(n), rows_(divide_up(n, shape.threads)) {
    per_thread_ = static_cast<int>(smaller(per_thread_for(wanted_tiles()), shape.most_per_thread));
    tiles_ = divide_up(rows_, per_thread_);
    passes_ = passes_for(tiles_);
    while (Count{1} << levels_ < tiles_) ++levels_;
  }

  constexpr int passes() const { return passes_; }

  constexpr TileSort tile_sort(const Workspace& workspace) const {
    return {.to = workspace.written(passes_), .tiles = tiles_, .per_thread = per_thread_};
  }

  constexpr WholePass pass(int index, const Workspace& workspace) const {
    // The passes share the levels of the binary merge tree about equally.
    const int levels_before = levels_ * index / passes_;
    const int lanes = 1 << (levels_ * (index + 1) / passes_ - levels_before);
    const Count run_length = Count{per_thread_} * shape_.threads << levels_before;
    const Count group_length = smaller(run_length * lanes, n_);
    const Count ways = divide_up(group_length, run_length);

    const Count tile_length = divide_up(group_length, wanted_group_tiles(group_length, ways));
    const Count group_tiles = divide_up(group_length, tile_length);
    const Count tiles = n_ / group_length * group_tiles + divide_up(n_ % group_length, tile_length);
    const int teams = cut_teams(tiles, lanes);
    const Pass pass{.from = workspace.written(passes_ - index),
                    .to = workspace.written(passes_ - index - 1),
                    .cuts = workspace.cuts,
                    .crossed = workspace.crossed != nullptr ? workspace.crossed + index : nullptr,
                    .first = 0,
                    .end = n_,
                    .run_length = run_length,
                    .tiles = static_cast<unsigned>(tiles),
                    .group_tiles = static_cast<unsigned>(group_tiles),
                    .tile_length = static_cast<int>(tile_length),
                    .tolerance = shape_.tolerance(ways, tile_length),
                    .ways = static_cast<int>(ways),
                    .lanes = lanes};
    return {pass, teams, static_cast<unsigned>(divide_up(tiles, teams - 1))};
  }

  // What exactly `n` records need.
  constexpr Room room() const {
    Count cuts = 0;
    for (int index = 0; index < passes_; ++index) {
      const WholePass planned = pass(index, {});
      cuts = larger(cuts, Count{planned.tiles} * planned.lanes);
    }
    return {.passes = passes_, .cuts = cuts};
  }

  // With a count on the device, `n` is only a bound. The next three functions give limits that hold for every count up
  // to it. They exceed what `n` itself needs: a smaller count may take shorter tiles or more ways, and so have more
  // tiles, passes or cuts.
  constexpr Count most_sorted_tiles() const {
    if (fits(1, kMostPerThreadForNoPass)) return 1;
    return smaller(larger(larger(wanted_tiles(), shape_.most_ways), tiles_), rows_);
  }

  // Each group rounds its number of tiles up, and spreading them adds some more.
  constexpr Count most_merged_tiles() const {
    return n_ / shape_.longest_tile(shape_.most_ways) + most_added_tiles() + most_sorted_tiles() / 2 + 2;
  }

  constexpr Room most_room() const {
    const Count tiles = most_sorted_tiles();
    if (tiles <= 1) return {.passes = 0, .cuts = 0};
    // This counts tiles as above, where the groups of a pass have at most `tiles + ways` lanes in all.
    const auto most_cuts = [&](Count n, Count ways) {
      return (n / shape_.longest_tile(ways) + most_added_tiles() + 2) * ways + tiles + ways;
    };
    const Count most_with_all_ways = smaller(n_, Count{kManyTiles} * shape_.threads * shape_.most_per_thread);
    return {.passes = passes_for(tiles),
            .cuts = larger(most_cuts(most_with_all_ways, shape_.most_ways), most_cuts(n_, most_ways_for(tiles)))};
  }

 private:
  // The odd number of records for each thread that gives at most this many tiles.
  constexpr Count per_thread_for(Count tiles) const { return divide_up(rows_, tiles) | 1; }

  // Whether this many tiles hold the input, with at most `limit` records for each thread.
  constexpr bool fits(Count tiles, Count limit) const {
    return per_thread_for(tiles) <= smaller(limit, shape_.most_per_thread);
  }

  // How many tiles sort_tiles aims for. A small input is sorted sooner in short tiles, as long as they cost no further
  // pass. A large input overshoots the last of these aims, since a tile's size has a limit.
  constexpr Count wanted_tiles() const {
    if (fits(1, kMostPerThreadForNoPass)) return 1;
    if (fits(shape_.most_ways, kMostPerThreadForOnePass)) return shape_.most_ways;
    if (fits(gpu_.multiprocessors, shape_.most_per_thread)) return gpu_.multiprocessors;
    const Count planned_blocks = Count{shape_.blocks} * gpu_.multiprocessors;
    if (fits(planned_blocks, shape_.most_per_thread)) return planned_blocks;
    return Count{gpu_.blocks} * gpu_.multiprocessors;
  }

  constexpr Count most_ways_for(Count tiles) const {
    return tiles <= kManyTiles ? shape_.most_ways : smaller(shape_.most_ways, kWaysForManyTiles);
  }

  constexpr int passes_for(Count tiles) const {
    int passes = 0;
    for (Count merged = 1; merged < tiles; merged *= most_ways_for(tiles)) ++passes;
    return passes;
  }

  // The tiles of a pass for each multiprocessor, if it needs at least `fewest`. The GPU may place the blocks of a
  // dependent launch unevenly, as far as they fit. So a pass that nearly fills the GPU has the tiles to fill it.
  constexpr Count tiles_per_multiprocessor(Count fewest) const {
    return fewest > shape_.blocks ? larger(fewest, gpu_.blocks) : fewest;
  }

  // The most tiles that a pass gains by that, and by giving every multiprocessor the same number.
  constexpr Count most_added_tiles() const { return larger(gpu_.blocks - shape_.blocks, 1) * gpu_.multiprocessors; }

  // A group takes the fewest tiles that fit, or more if that gives every multiprocessor the same number.
  constexpr Count wanted_group_tiles(Count group_length, Count ways) const {
    const Count longest = shape_.longest_tile(ways);
    const Count balanced_total =
        tiles_per_multiprocessor(divide_up(n_, longest * gpu_.multiprocessors)) * gpu_.multiprocessors;
    const Count balanced = balanced_total / divide_up(n_, group_length);
    return larger(divide_up(group_length, longest), smaller(balanced, group_length / kShortestSpreadTile));
  }

  // The teams in a block of cut_runs. If there are few cuts, they are found soonest when spread over all
  // multiprocessors. If there are many, full blocks are best, because the last team of each block only repeats the next
  // block's first (see cut_runs.cuh). Teams fill whole warps.
  constexpr int cut_teams(Count tiles, int lanes) const {
    const Count spread_threads = divide_up(tiles, gpu_.multiprocessors) * lanes / 32 * 32;
    const Count fewest_threads = larger(Count{2} * lanes, 32);
    return static_cast<int>(smaller(larger(spread_threads, fewest_threads), kCutThreads) / lanes);
  }

  TileShape shape_;
  Gpu gpu_;
  Count n_;
  Count rows_;  // A row is one record for each thread of a block.
  int per_thread_ = 0;
  Count tiles_ = 0;  // of sort_tiles
  int passes_ = 0;
  int levels_ = 0;  // of a binary tree that merges those tiles
};

}  // namespace sorting
