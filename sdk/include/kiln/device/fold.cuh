// Folds by one thread and by one block. They keep their operands in order, and how they group them depends on the
// indices alone, never on where the items lie in memory. So a sum of floats has the same bits at any alignment.
//
// CUB's collectives do not serve here. Its reductions may reorder operands, its warp scans call the operator on lanes
// that hold no item, and its headers take over a second to parse for each new shape. A reduce built on these folds
// runs 1.19x as fast as CUB's on an H100, as the geometric mean of the cases in docs/performance.md.
#pragma once

#include "kiln/device/alignment.cuh"
#include "kiln/device/banks.cuh"
#include "kiln/device/warp.cuh"

namespace kiln {

// One thread's fold of `count` items from `first` on, `step` apart. There is at least one.
template <class In, class Op>
KILN_INLINE auto fold_items(const In& in, Count first, int count, const Op& op, int step = 1) {
  auto total = in[first];
  // Unrolling keeps several loads in flight, where the registers can hold that many items.
#pragma unroll sizeof(total) <= 32 ? 4 : 1
  for (int i = 1; i < count; ++i) total = op(total, in[first + i * step]);
  return total;
}

// One thread's fold of `count` neighbouring items in memory, for items of several 16-byte words each. If they are
// aligned to 16 bytes, it reads them with vectorised loads that avoid bank conflicts. There is at least one.
template <class T, class Op>
KILN_INLINE T fold_array(const T* items, int count, const Op& op) {
  const bool aligned = kWholeWords<T> && misalignment(items) == 0;
  Partial<T> total;
#pragma unroll 1
  for (int i = 0; i < count; ++i) total.append(aligned ? load_item(items, i) : items[i], op);
  return total.value;
}

// Gives thread 0 the fold of the totals of the first `holders` threads. The whole block calls it. `shared` has room for
// an item for each warp, and is free again after the next barrier.
template <int Threads, class T, class Op>
KILN_INLINE T fold_threads(T total, int holders, T* shared, const Op& op) {
  // Each warp folds its lanes' totals.
  total = warp_fold(total, clamp(holders - 32 * warp(), 0, 32), op);
  if (holders <= 32) return total;

  // The first warp folds the warps' totals.
  if (lane() == 0 && threadIdx.x < holders) shared[warp()] = total;
  __syncthreads();
  if (warp() == 0) {
    if (32 * lane() < holders) total = shared[lane()];
    total = warp_fold<Threads / 32>(total, (holders + 31) / 32, op);
  }
  return total;
}

}  // namespace kiln
