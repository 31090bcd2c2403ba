// Folds that keep their operands in order. The grouping depends on the indices alone, never on where the items lie.
#pragma once

#include "kiln/device/banks.cuh"
#include "kiln/device/copy.cuh"

namespace kiln {

// One thread's fold of `count` items from `first` on, `step` apart. There is at least one.
template <class In, class Op>
KILN_INLINE auto fold_items(const In& in, Count first, int count, const Op& op, int step = 1) {
  auto total = in[first];
#pragma unroll sizeof(total) <= 32 ? 4 : 1
  for (int i = 1; i < count; ++i) total = op(total, in[first + i * step]);
  return total;
}

// The same for wide items in memory, which are read in whole words if they are aligned to them.
template <class T, class Op>
KILN_INLINE T fold_wide(const T* items, int count, const Op& op) {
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
  total = warp_fold(total, clamp(holders - 32 * warp(), 0, 32), op);
  if (holders <= 32) return total;
  if (lane() == 0 && threadIdx.x < holders) shared[warp()] = total;
  __syncthreads();
  if (warp() == 0) {
    if (32 * lane() < holders) total = shared[lane()];
    total = warp_fold<Threads / 32>(total, (holders + 31) / 32, op);
  }
  return total;
}

}  // namespace kiln
