#include "kiln/device/fold.cuh"
#include "kiln/device/mailbox.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::threads;
constexpr int warps = threads / 32;

// In the last block: gives thread 0 the fold of all blocks' totals. No other block waits, so these do arrive.
KILN_INLINE Item fold_blocks(Mailbox<Item>* totals, Item* shared, const arg::op& op) {
  const int each = (gridDim.x + threads - 1) / threads;
  const int holders = (gridDim.x + each - 1) / each;
  Partial<Item> mine;
#pragma unroll 1
  for (int b = threadIdx.x * each; b < min((threadIdx.x + 1) * each, gridDim.x); ++b) mine.append(totals[b].wait(), op);
  const Item of_warp = warp_fold(mine.value, clamp(holders - 32 * warp(), 0, 32), op);
  return fold_warps<warps>(of_warp, (holders + 31) / 32, shared, op);
}

extern "C" __global__ void __launch_bounds__(threads)
    reduce(arg::in in, arg::out out, Count n, arg::op op, arg::init init, Count warp_items, Mailbox<Item>* totals) {
  __shared__ Item shared[2][warps];

  const Count first = (Count(blockIdx.x) * warps + warp()) * warp_items;
  Item total;
  if (first < n) total = fold_range<constant::packs>(in, first, min(first + warp_items, n), op);
  const int busy_warps = __syncthreads_count(lane() == 0 && first < n);
  total = fold_warps<warps>(total, busy_warps, shared[0], op);

  if (gridDim.x > 1) {
    if (threadIdx.x == 0) totals[blockIdx.x].post(total);
    if (blockIdx.x != gridDim.x - 1) return;
    total = fold_blocks(totals, shared[1], op);
  }

  if (threadIdx.x != 0) return;
  Partial<Item> result;
  if (init) result = {*init, true};
  if (n > 0) result.append(total, op);
  if (result.filled) out.store(0, result.value);
}
