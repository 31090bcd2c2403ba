// What the host code and the kernels of merge_sort agree on.
#pragma once

namespace sorting {

constexpr int kMostWays = 32;
constexpr int kMostPasses = 64;
constexpr int kCutThreads = 512;

// Where records lie between passes. A null column stands for the caller's output.
struct Arrays {
  void* keys;
  void* values;
};

// The copies of those columns that are too wide to move, which are sorted by index instead.
using Stash = Arrays;

// One pass merges each group of `ways` sorted runs into one. A group's output is cut into tiles, one for each block.
struct Pass {
  long long n;
  long long run_length;
  long long* cuts;  // for each tile and way: where in that run the tile starts
  int* broken;      // set if the cuts cross, as they may if the comparator is no strict weak order
  unsigned tiles;
  unsigned group_tiles;
  int tile_length;
  int tolerance;  // a tile may start this far from its place
  int ways;
  int lanes;  // `ways`, rounded up to a power of two
  int teams;  // of that many lanes, that work in a block of cut_runs
};

}  // namespace sorting
