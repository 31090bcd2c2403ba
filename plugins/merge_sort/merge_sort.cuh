// A stable merge sort that crosses global memory few times, because each pass merges up to 32 runs at once.
//
// A record is a key with its value, if it has one. Keys and values lie in separate arrays, the columns. A run is a
// sorted sequence of records, and a tile is the records that one block holds in shared memory.
//
//   sort_tiles   Each block sorts a tile of the input, which makes the first runs.
//   cut_runs     For each tile of a pass's output, it finds the piece of each run that belongs there.
//   merge_runs   Each block loads its tile's pieces, and merges them.
//
// The last two make one pass, and passes follow each other until one run is left. Here each has four ways:
//
//   sort_tiles   |--|--|--|--|--|--|--|--|--|--|--|--|--|--|--|--|
//   first pass   |-----------|-----------|-----------|-----------|
//   second pass  |-----------------------------------------------|
//
// A column is called wide if its items are too large to move in every pass. Indices are sorted in its place, and
// move_wide moves the items once before the sort and once after it.
//
// With a comparator that is no strict weak order, every step stays in bounds and checks that its parts fit together. A
// step whose parts do not fit passes its records on unsorted, so none is ever lost.
//
// tuning.hpp chooses the size of a tile, and schedule.hpp the passes for a given count.
#include "cut_runs.cuh"
#include "merge_runs.cuh"
#include "move_wide.cuh"
#include "sort_tiles.cuh"
