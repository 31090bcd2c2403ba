// Scans each segment, in one pass over the items. A call has the kernels of one of three files:
//
//   offsets.cuh         for segments between offsets
//   equal_lengths.cuh   for rows of one length
//   columns.cuh         for any axis. It includes equal_lengths.cuh, which serves a stride of 1.
//
// The first two only find the heads of the segments, and leave the scan to strips.cuh. Small calls go to small.cuh
// instead. The recipe generates segments.cuh, which includes the right files.
#include "segments.cuh"
