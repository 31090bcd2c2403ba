// What the host code and the kernels of merge_sort agree on, beside the passes. merge_sort.cuh explains the terms.
#pragma once

#include "kiln/device/merge_pass.hpp"

namespace sorting {

using namespace kiln::merging;
using kiln::Count;

constexpr Count divide_up(Count a, Count b) { return (a + b - 1) / b; }
constexpr Count smaller(Count a, Count b) { return a < b ? a : b; }
constexpr Count larger(Count a, Count b) { return a > b ? a : b; }

constexpr int kMostPasses = 64;   // Each pass at least halves the number of runs.
constexpr int kCutThreads = 512;  // in a block of cut_runs

// What a schedule needs to know of the GPU.
struct Gpu {
  int multiprocessors;
  // The blocks that each one holds at once. It is at least TileShape::blocks, and more if the records are so small that
  // the largest tile takes little shared memory.
  int blocks;
};

// The work of sort_tiles.
struct TileSort {
  Arrays to;
  Count tiles;
  int per_thread;  // records
};

// A pass, and how cut_runs shares out its tiles.
struct WholePass : Pass {
  int teams;            // in each block of cut_runs; a team is `lanes` lanes that find one cut
  unsigned cut_blocks;  // the blocks that cut_runs needs, with a team for each tile
};

// A pass as sort_tiles plans it, if the count lies on the device.
struct PlannedPass {
  WholePass pass;
  unsigned tickets;  // by which the blocks of merge_runs take their tiles
};

// How much the passes of a call may need.
struct Room {
  int passes;
  Count cuts;  // entries of Pass::cuts, which all passes use in turn
};

// The memory that a call works in.
struct Workspace {
  // The arrays that a kernel writes if this many passes come after it.
  constexpr Arrays written(int later_passes) const {
    return {.keys = keys.written(later_passes), .values = values.written(later_passes)};
  }

  Stash stash;
  PingPong keys;
  PingPong values;
  Count* cuts;
  int* crossed;         // kMostPasses flags, or null if there is no room for a pass
  PlannedPass* passes;  // for a count on the device only; see device_count.cuh
  Room room;
};

}  // namespace sorting
