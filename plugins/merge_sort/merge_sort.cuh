// A merge sort that crosses memory few times, by merging up to 32 runs in each pass:
//
//   sort_tiles  each block sorts a tile in shared memory
//   cut_runs    finds where each tile of a pass's output starts in each of its runs
//   merge_runs  each block gathers those pieces and merges them in shared memory
//
// With a comparator that is no strict weak order, every step stays in bounds and checks that its parts fit together.
// A step whose parts do not fit passes its records on unsorted, so none is ever lost.
#include "cut.cuh"
#include "merge_runs.cuh"
#include "sort_tiles.cuh"
#include "wide.cuh"
