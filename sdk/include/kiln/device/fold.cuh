// Folds that keep their operands in order. The grouping depends on the indices alone, never on where the items lie.
#pragma once

#include "kiln/device/warp.cuh"

namespace kiln {

// One thread's fold of `count` items from `first` on. There is at least one.
template <class In, class Op>
KILN_INLINE typename In::Item fold_items(const In& in, Count first, int count, const Op& op) {
  auto total = in[first];
#pragma unroll unroll_if_small(sizeof(typename In::Item), 4)
  for (int i = 1; i < count; ++i) total = op(total, in[first + i]);
  return total;
}

// The same for `Packs` whole packs, where the iterator is wide.
template <int Packs, class In, class Op>
KILN_INLINE typename In::Item fold_packs(const In& in, Count first, const Op& op) {
  typename In::Pack packs[Packs];
#pragma unroll
  for (int p = 0; p < Packs; ++p) packs[p] = in.load_pack(first + p * In::pack);
  auto total = packs[0].items[0];
#pragma unroll
  for (int i = 1; i < Packs * In::pack; ++i) total = op(total, packs[i / In::pack].items[i % In::pack]);
  return total;
}

// Gives lane 0 the fold of items [first, end), of which there is at least one. At each step a lane takes `Packs` packs
// in a row. The whole warp calls it.
template <int Packs, class In, class Op>
KILN_INLINE typename In::Item fold_range(const In& in, Count first, Count end, const Op& op) {
  using Item = typename In::Item;
  constexpr int run = Packs * In::pack;
  Partial<Item> total;
  if (sizeof(Item) <= 128 && in.wide(first)) {
#pragma unroll 1
    for (; first + 32 * run <= end; first += 32 * run) {
      const Item step = warp_fold(fold_packs<Packs>(in, first + lane() * run, op), 32, op);
      if (lane() == 0) total.append(step, op);
    }
  }
#pragma unroll 1
  for (; first < end; first += 32 * run) {
    const int left = items_before(end, first, 32 * run);
    Item step;
    if (lane() * run < left) step = fold_items(in, first + lane() * run, min(run, left - lane() * run), op);
    step = warp_fold(step, (left + run - 1) / run, op);
    if (lane() == 0) total.append(step, op);
  }
  return total.value;
}

// Gives thread 0 the fold of the totals that lane 0 holds in each of the first `warps` warps. The whole block calls it.
// `shared` has room for `Warps` items, and is free again after the next barrier.
template <int Warps, class T, class Op>
KILN_INLINE T fold_warps(const T& total, int warps, T* shared, const Op& op) {
  if (lane() == 0 && warp() < warps) shared[warp()] = total;
  __syncthreads();
  T result;
  if (warp() == 0) {
    if (lane() < warps) result = shared[lane()];
    result = warp_fold<Warps>(result, warps, op);
  }
  return result;
}

}  // namespace kiln
