// Folds each segment of an array. Lengths may differ by any factor and the host does not know them, so the kernels
// decide for each segment how many threads it deserves:
//
//   a few items      one lane                                      fold_batches, in batch.cuh
//   up to a window   one lane, or its warp, from shared memory     fold_batches
//   a few windows    one warp or one block                         fold_batches
//   longer           listed, and cut into chunks for many blocks   fold_long, in long.cuh
//
// The columns of an array are segments whose items lie a stride apart. They have kernels of their own: fold_columns and
// fold_long_columns in columns.cuh, and fold_thin in thin.cuh.
//
// These words have one meaning in all the files:
//
//   batch    Neighbouring segments that a warp holds at once, one in each lane.
//   round    The work on one batch. A warp may do several rounds.
//   tile     The segments, or parts of columns, that one block takes.
//   window   Neighbouring items that a warp loads into shared memory at once. They are then "staged".
//   slice    What a window holds of one lane's segment.
//   stretch  One warp's share of the items that a whole block folds together.
//   chunk    The piece of a long segment that one block folds.
//   pass     One launch of a column kernel. It leaves either the results, or shorter columns for the next pass.
//   part     The rows of a column that one thread or block folds.
//   heavy    An item of more than 32 bytes, of which a lane's registers hold very few.
//
// The folds are Kiln's own, for the reasons in kiln/device/fold.cuh. CUB's segmented reduction also has no way to
// spread one segment over the GPU: on an H100, a single segment of 256 MiB takes it over 100 times as long.
#include "batch.cuh"
#include "columns.cuh"
#include "long.cuh"
#include "thin.cuh"
