// What the host code and the kernels of a multiway merge sort agree on.
//
// A record is a key with its value, if it has one. Keys and values lie in separate arrays, the columns. A run is a
// sorted sequence of records, and a tile is the records that one block holds in shared memory. A pass merges each group
// of neighbouring runs into one, and the runs of a group are its ways.
//
// A column is called wide if its items are too large to move in every pass. Indices are sorted in its place, and the
// items wait in a copy, the stash. This has nothing to do with an iterator's wide(), which asks about vectorised
// access.
#pragma once

namespace kiln {
using Count = long long;
}

namespace kiln::merging {

constexpr int kMostWays = 32;      // The kernels give each way a lane of one warp.
constexpr int kMoveThreads = 256;  // in a block that moves wide columns

// The tiles that blocks sort and merge. kiln/sdk/merge_tuning.hpp chooses these numbers, and kernels know them as
// constants.
struct TileShape {
  // A pass plans to leave one part in this many of a buffer empty. Cuts need then not be exact, and are found sooner.
  static constexpr int kSlackDivisor = 16;

  // The records that a tile of a pass can have. Each piece, and the result, may be padded by a granule at either end.
  constexpr Count usable_capacity(Count ways) const { return capacity - (ways + 1) * 2 * granule; }
  constexpr Count longest_tile(Count ways) const {
    return usable_capacity(ways) - usable_capacity(ways) / kSlackDivisor;
  }

  // How far a cut may lie from its planned position. Even if the cuts at both ends of a tile are off by that much, the
  // tile must still fit in a buffer, and keep half of its planned length.
  constexpr int tolerance(Count ways, Count tile_length) const {
    const Count by_room = (usable_capacity(ways) - tile_length) / 2;
    return static_cast<int>(by_room < tile_length / 4 ? by_room : tile_length / 4);
  }

  int threads;
  int blocks;           // on one multiprocessor
  int capacity;         // the records in each of a block's two buffers
  int granule;          // the fewest records that fill whole 16-byte words in both columns, as bulk copies need
  int most_per_thread;  // records, in the sort of a tile
  int most_ways;        // of a pass; a power of two
};

// The two columns in global memory. A null one stands for the caller's output iterator.
struct Arrays {
  void* keys;
  void* values;
};

// The copies of the wide columns, in the input's order.
using Stash = Arrays;

// The arrays that one column goes back and forth between. A kernel chooses the one to write by the number of passes
// that come after it: `last` for none, and otherwise `even` or `odd`. So the result lands in `last` with any number of
// passes.
struct PingPong {
  constexpr void* written(int later_passes) const {
    if (later_passes == 0) return last;
    return later_passes % 2 == 0 ? even : odd;
  }

  void* last;
  void* even;
  void* odd;
};

// The work of one pass. It merges each group of `ways` neighbouring runs into one run. A group's output is divided into
// tiles, and a tile's cut is the position in each of the group's runs at which the tile starts.
struct Pass {
  Arrays from;
  Arrays to;
  Count* cuts;       // cuts[tile * lanes + way], counted from the start of that run
  int* crossed;      // set if a cut lies before its predecessor, as it may if the comparator is no strict weak order
  Count first;       // The first run starts at this position of the arrays,
  Count end;         // and the last one ends here.
  Count run_length;  // of all runs but the last, which may be shorter
  unsigned tiles;    // of all groups together
  unsigned group_tiles;  // of each full group
  int tile_length;       // in records, as planned
  int tolerance;         // A tile may start this many records before or after its planned start.
  int ways;
  int lanes;  // `ways`, rounded up to a power of two
};

}  // namespace kiln::merging
