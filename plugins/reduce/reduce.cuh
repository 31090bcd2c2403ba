#include "kiln/device/fold.cuh"
#include "kiln/device/mailbox.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::threads;
using Fold = RangeFold<threads, constant::rows, arg::in>;

// In the last block: gives thread 0 the fold of all blocks' totals. No other block waits, so these do arrive.
KILN_INLINE Item fold_blocks(Mailboxes<Item> totals, Item* shared, const arg::op& op) {
  const int each = (gridDim.x + threads - 1) / threads;
  Partial<Item> mine;
#pragma unroll 1
  for (int b = threadIdx.x * each; b < min((threadIdx.x + 1) * each, gridDim.x); ++b) mine.append(totals.wait(b), op);
  __syncthreads();
  return fold_threads<threads>(mine.value, (gridDim.x + each - 1) / each, shared, op);
}

extern "C" __global__ void __launch_bounds__(threads, sizeof(Item) <= 32 ? 2 : 1)
    reduce(arg::in in, arg::out out, Count n, arg::op op, arg::init init, Count block_items, char* scratch) {
  __shared__ Fold::Shared shared;
  const Count first = blockIdx.x * block_items;
  Item total{};
  if (n > 0) total = Fold::fold(in, first, min(first + block_items, n), n, shared, op);

  if (gridDim.x > 1) {
    const Mailboxes<Item> totals{scratch, mailbox_bytes(sizeof(Item))};
    if (threadIdx.x == 0) totals.post(blockIdx.x, total);
    if (blockIdx.x != gridDim.x - 1) return;
    total = fold_blocks(totals, shared.warps, op);
  }

  if (threadIdx.x != 0) return;
  Partial<Item> result;
  if (init) result = {*init, true};
  if (n > 0) result.append(total, op);
  if (result.filled) out.store(0, result.value);
}
