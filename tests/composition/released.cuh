#include "kiln/device/compact.cuh"

using namespace kiln;
using Item = arg::in::Item;
using constant::threads;

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    select_items(arg::in in, arg::out out, arg::count_out count_out, Count n, arg::op keep, CompactLayout layout,
                 char* scratch) {
  __shared__ LookBack<Count, threads>::Shared shared;
  Loads<threads> loads;
  LookBack<Count, threads> look_back(shared, scratch);
  stagger<constant::blocks>(look_back.tile());
  const Count first = look_back.tile() * layout.items;
  const int count = items_before(n, first, layout.items);
  Item* const tile = dynamic_shared<Item>(layout.keys);

  start_tile(loads, tile, in, first, count);
  prefetch_ahead(in, first, layout.items, n);
  loads.finish();

  Selection<threads> kept(dynamic_shared<char>(layout.selection), count);
  kept.mark<in.pack>(tile, [&](const Item&, const Item& item, bool) { return keep(item); });
  kept.count();
  write_selection(kept, look_back, tile, out, count_out);
}
