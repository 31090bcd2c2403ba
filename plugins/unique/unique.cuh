#include "kiln/device/compact.cuh"

using namespace kiln;
using Key = arg::keys_in::Item;
using Value = arg::values_in::Item;
using constant::threads;

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    unique(arg::keys_in keys_in, arg::keys_out keys_out, arg::count_out count_out, Count n, arg::op equal,
           arg::values_in values_in, arg::values_out values_out, bool stage_values, CompactLayout layout, Pacing pacing,
           char* scratch) {
  __shared__ LookBack<Count, threads>::Shared shared;
  Loads<threads> loads;
  LookBack<Count, threads> look_back(shared, scratch);
  stagger(look_back.tile(), pacing);
  const Count first = look_back.tile() * layout.items;
  const int count = items_before(n, first, layout.items);
  Key* const keys = dynamic_shared<Key>(layout.keys);
  Value* const values = dynamic_shared<Value>(layout.values);

  start_keys(loads, keys, keys_in, first, count);
  if constexpr (values_in.present) {
    if (stage_values) start_tile(loads, values, values_in, first, count);
  }
  prefetch_ahead(keys_in, first, layout.items, n, pacing.tiles_ahead);
  loads.finish();

  Selection<threads> heads(dynamic_shared<char>(layout.selection), count);
  mark_heads<keys_in.pack>(heads, keys, first, equal);
  heads.count();
  // A few values come in while the tile waits for its place.
  if constexpr (values_in.present) {
    if (values_in.addressable() && !stage_values && heads.size() <= 2 * threads) {
      heads.for_each([&](int i) { prefetch_sector(values_in.address(first + i)); });
    }
  }
  const Count place = write_selection(heads, look_back, keys, keys_out, count_out);

  if constexpr (values_in.present) {
    heads.write(values_out, place, [&](int i) { return stage_values ? values[i] : values_in[first + i]; });
  }
}
