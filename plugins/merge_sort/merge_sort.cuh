// A stable merge sort that crosses global memory few times, because each pass merges up to 32 runs at once.
//
// A record is a key with its value, if it has one. Keys and values lie in separate arrays, the columns. A run is a
// sorted sequence of records, and a tile is the records that one block holds in shared memory.
//
//   sort_tiles   Each block sorts a tile of the input, which makes the first runs.
//   cut_runs     For each tile of a pass's output, it finds the piece of each run that belongs there.
//   merge_runs   Each block loads its tile's pieces, and merges them.
//
// The last two make one pass, and passes follow each other until one run is left. A pass merges each group of
// neighbouring runs into one, and the runs of a group are its ways. Here each pass has four ways:
//
//   sort_tiles   |--|--|--|--|--|--|--|--|--|--|--|--|--|--|--|--|
//   first pass   |-----------|-----------|-----------|-----------|
//   second pass  |-----------------------------------------------|
//
// A tile of a pass's output takes one piece from each way. The positions at which those pieces start, one splitter in
// each run, are the tile's cut. A block merges its pieces in levels, each of which merges neighbours in pairs.
//
// A column is called wide if its items are too large to move in every pass. Indices are sorted in its place. move_wide
// copies the items to scratch, the stash, before the sort, and gathers them from there by the sorted indices after it.
// This has nothing to do with an iterator's wide(), which asks about vectorised access.
//
// With a comparator that is no strict weak order, every step stays in bounds and checks that its parts fit together. A
// step whose parts do not fit passes its records on unsorted, so none is ever lost.
//
// kiln/sdk/merge_tuning.hpp chooses the size of a tile, and schedule.hpp the passes for a given count.
#include "cut_runs.cuh"
#include "merge_runs.cuh"
#include "move_wide.cuh"
#include "sort_tiles.cuh"
