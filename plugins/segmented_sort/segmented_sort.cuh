// A stable merge sort of each segment, which needs no hint about their lengths and never waits for the host.
//
// A segment's length decides who sorts it. The figures are for 4-byte keys on an H100.
//
//   short    up to 512 items      A warp sorts up to 32 of them at once.                sort_short
//   medium   up to about 14,000   A block sorts up to 8 of them at once.                sort_listed
//   long                          Blocks sort its tiles,                                sort_listed
//                                 and each pass then merges up to 32 runs into one.     cut_long, merge_long
//
// Between offsets, sort_short reads them all and puts the medium and long segments on lists, whose counts stay on the
// device. The host leaves out the kernels for which no segment can be long enough. No lists are needed for segments of
// equal lengths, nor for a small call with few segments, and then the sort starts with sort_listed.
//
// Segments with a stride are transposed before and after the sort, unless they are short.
//
// kiln/device/merge_pass.hpp explains records, columns, runs, tiles and passes. If columns are wide, move_wide moves
// them before and after a sort of their indices.
//
// With a comparator that is no strict weak order, every step stays in bounds and checks that its parts fit together. A
// step whose parts do not fit passes that segment's records on unsorted, so none is lost and no other segment suffers.
#include "merge_long.cuh"
#include "move_wide.cuh"
#include "sort_listed.cuh"
#include "sort_short.cuh"
#include "transpose.cuh"
