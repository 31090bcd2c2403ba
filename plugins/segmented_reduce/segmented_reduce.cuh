// The first kernel folds the segments that a warp or a block can finish soon, and lists the longer ones for the second,
// which shares their chunks out over the GPU. Columns of an array have kernels of their own.
#include "batch.cuh"
#include "columns.cuh"
#include "long.cuh"
#include "thin.cuh"
