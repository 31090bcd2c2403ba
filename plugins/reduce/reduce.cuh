#include "kiln/device/mailbox.cuh"
#include "kiln/device/range_fold.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::threads;
using Fold = RangeFold<threads, constant::rows, arg::in>;

// One block gets all the blocks' totals, and gives thread 0 their fold. It returns false in the others.
KILN_INLINE bool fold_blocks(Item& total, unsigned* arrived, char* memory, Item* shared, const arg::op& op) {
  const int each = (gridDim.x + threads - 1) / threads;
  const int first = threadIdx.x * each;
  const int count = items_before(gridDim.x, first, each);
  if constexpr (constant::counted) {
    Item* const totals = reinterpret_cast<Item*>(memory);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
    if (!last_to_arrive(arrived, gridDim.x)) return false;
    if (count > 0) total = fold_items(totals, first, count, op);
  } else {
    // No other block waits, so their totals do arrive.
    const Mailboxes<Item> totals{memory, mailbox_bytes(sizeof(Item))};
    if (threadIdx.x == 0) totals.post(blockIdx.x, total);
    if (blockIdx.x != gridDim.x - 1) return false;
    Partial<Item> mine;
#pragma unroll 1
    for (int k = 0; k < each; ++k) {
      const Item next = totals.wait(first + k, k < count);
      if (k < count) mine.append(next, op);
    }
    total = mine.value;
    __syncthreads();
  }
  total = fold_threads<threads>(total, (gridDim.x + each - 1) / each, shared, op);
  return true;
}

extern "C" __global__ void __launch_bounds__(threads, threads > 256 ? 2 : 1)
    reduce(arg::in in, arg::out out, Count n, arg::op op, arg::init init, Count block_items, unsigned* arrived,
           char* totals) {
  __shared__ Fold::Shared shared;
  const Count first = blockIdx.x * block_items;
  Item total{};
  if (n > 0) total = Fold::fold(in, first, min(first + block_items, n), n, shared, op);

  if (gridDim.x > 1 && !fold_blocks(total, arrived, totals, shared.warps, op)) return;

  if (threadIdx.x != 0) return;
  Partial<Item> result;
  if (init) result = {*init, true};
  if (n > 0) result.append(total, op);
  if (result.filled) out.store(0, result.value);
}
