// Folds a whole input into one item, in a single launch:
//
//   1. Each block folds its own contiguous share of the input, so the operands stay in order.
//   2. The blocks hand in their totals, and one of them folds those, again in order.
//   3. That block's first thread puts the initial value in front, and writes the result.
//
// kiln/device/fold.cuh says why the folds are Kiln's own and not CUB's.
#include "kiln/device/atomics.cuh"
#include "kiln/device/post_and_wait.cuh"
#include "kiln/device/range_fold.cuh"
#include "shares.hpp"

using namespace kiln;
using Item = arg::in::Item;
using constant::threads;
using Fold = RangeFold<threads, constant::rows, arg::in>;
using reduction::Shares;

// Hands in this block's `total`, which thread 0 holds. In one of the `blocks` blocks it returns true, and thread 0's
// `total` is then the fold of them all. Each thread of that block first folds a few neighbouring totals.
KILN_INLINE bool fold_blocks(Item& total, unsigned blocks, unsigned* arrived, char* memory, Item* shared,
                             const arg::op& op) {
  const int per_thread = (blocks + threads - 1) / threads;
  const int first = threadIdx.x * per_thread;
  const int count = items_before(blocks, first, per_thread);
  if constexpr (constant::mailboxes) {
    // The block with the last share waits for the others. They wait for nothing, so their totals do arrive.
    const Mailboxes<Item> totals{memory, mailbox_bytes(sizeof(Item))};
    if (threadIdx.x == 0) totals.post(blockIdx.x, total);
    if (blockIdx.x != blocks - 1) return false;
    Partial<Item> mine;
#pragma unroll 1
    for (int k = 0; k < per_thread; ++k) {
      const Item next = totals.wait(first + k, k < count);
      if (k < count) mine.append(next, op);
    }
    total = mine.value;
    // The fold of this block's own share may still be reading `shared`. In the other branch, last_to_arrive() is the
    // barrier for that.
    __syncthreads();
  } else {
    // Whichever block finishes last finds all the totals in memory.
    Item* const totals = reinterpret_cast<Item*>(memory);
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
    if (!last_to_arrive(arrived, blocks)) return false;
    if (count > 0) total = fold_items(totals, first, count, op);
  }
  total = fold_threads<threads>(total, (blocks + per_thread - 1) / per_thread, shared, op);
  return true;
}

// A block of 512 threads could take all of a multiprocessor's registers. This bound makes it leave room for a second.
constexpr int kLeastResident = threads > 256 ? 2 : 1;

extern "C" __global__ void __launch_bounds__(threads, kLeastResident)
    reduce(arg::in in, arg::out out, arg::n size, arg::op op, arg::init init, Count block_items, unsigned* arrived,
           char* totals) {
  __shared__ Fold::Shared shared;
  const Count n = size;
  Shares shares{.items = block_items, .blocks = gridDim.x};
  if (size.on_device()) {
    // The host knew only a bound. The real items are spread over the grid afresh, and blocks that get none leave.
    shares = reduction::share_out(n, Fold::kTileItems, gridDim.x);
    if (blockIdx.x >= shares.blocks) return;
  }

  const Count first = blockIdx.x * shares.items;
  Item total{};
  if (n > 0) total = Fold::fold(in, first, min(first + shares.items, n), n, shared, op);

  if (shares.blocks > 1 && !fold_blocks(total, shares.blocks, arrived, totals, shared.warps, op)) return;

  if (threadIdx.x != 0) return;
  Partial<Item> result;
  if (init) result = {*init, true};
  if (n > 0) result.append(total, op);
  if (result.filled) out.store(0, result.value);
}
