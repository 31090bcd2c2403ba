#include "kiln/device/fold.cuh"
#include "kiln/device/look_back.cuh"
#include "kiln/device/tile.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::pack, constant::staged, constant::threads;

// A block scans one tile, in which each thread owns `run` items in a row.
extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    scan(arg::in in, arg::out out, Count n, arg::op op, arg::init init, arg::exclusive exclusive, int run,
         Pacing pacing, char* scratch) {
  __shared__ LookBack<Item, threads>::Shared shared;
  Loads<threads> loads;
  LookBack<Item, threads> look_back(shared, scratch);
  stagger(look_back.tile(), pacing);
  const Count first = look_back.tile() * (threads * run);
  const int count = items_before(n, first, threads * run);
  const int offset = threadIdx.x * run;
  const int owned = clamp(count - offset, 0, run);
  // The tile is misaligned as the input is, so that it arrives unshifted.
  const int head = items_before_pack<pack>(in, 0);
  Item* const tile = dynamic_shared<Item>() + (-head & (pack - 1));

  // Fold each run.
  Partial<Item> total;
  if constexpr (staged) {
    start_tile(loads, tile, in, first, count);
    prefetch_ahead(in, first, threads * run, n, pacing.tiles_ahead);
    loads.finish();
    for_run<pack>(
        static_cast<const Item*>(tile + offset), owned, [&](const Item& item) { total.append(item, op); }, head);
  } else if (owned > 0) {
    total.value = fold_items(in, first + offset, owned, op);
  }

  // Learn what comes before each run.
  Partial<Item> prefix;
  if (init) prefix = {*init, true};
  look_back.scan(total.value, (count + run - 1) / run, prefix, op);

  // Scan each run from there. An exclusive scan with no initial value has nothing to put first.
  const auto advance = [&](Item& item) {
    const Item before = prefix.value;
    prefix.append(item, op);
    item = exclusive ? before : prefix.value;
  };
  const int skipped = exclusive && !init && first == 0 ? 1 : 0;
  if constexpr (staged) {
    for_run<pack>(tile + offset, owned, advance, head);
    store_tile<threads, kStorePieceBytes>(out, first + skipped, tile + skipped, count - skipped);
  } else {
#pragma unroll 1
    for (int i = offset; i < offset + owned; ++i) {
      Item item = in[first + i];
      advance(item);
      if (i >= skipped) out.store(first + i, item);
    }
  }
}
