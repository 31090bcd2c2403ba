// What expand's host code and its kernels agree on. expand.cuh explains the terms.
#pragma once

namespace kiln::expansion {

// Where the parts of a tile lie in dynamic shared memory, in bytes. The counts come first.
//
//   | counts | sources | items | heads | results |
struct Layout {
  int sources;
  int items;
  int heads;
  int results;
  int window;  // the most copies that `heads` has a bit for
  int staged;  // the most items in `results`
};

// An item whose count is not 0.
struct alignas(4) Source {
  unsigned short index;  // in its tile
  unsigned short head;   // the place of its first copy in the window
};

// What a tile passes on to the later ones.
struct Totals {
  long long copies;
  long long deferred;  // those of the copies that are left to the second kernel
};

// What the first kernel tells the second of one tile.
struct TileRecord {
  long long first;         // item
  long long count;         // of items
  long long place;         // of its first copy in the output
  long long deferred_end;  // the deferred copies of this tile and all earlier ones
};

// What it tells of the whole call.
struct Summary {
  long long deferred;
  long long tiles;
  unsigned tickets;  // It starts at 0, and counts the pieces that blocks take after their first.
};

// Both are null if the capacity is so small that no tile can be deferred.
struct Records {
  Summary* summary;
  TileRecord* tiles;
};

}  // namespace kiln::expansion
