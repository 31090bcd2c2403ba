#include "kiln/device/compact.cuh"

using namespace kiln;
using Key = arg::keys_in::Item;
using Value = arg::values_in::Item;
using constant::threads;

// What some items pass on: how many runs start among them, and the fold of those from the last start on.
// The count is in two halves, so that with a small value it fits one word of a mailbox.
struct Carry {
  KILN_INLINE Count heads() const { return Count(high) << 32 | low; }

  unsigned low, high;
  Value open;
};
static_assert(sizeof(Carry) == constant::carry_size);

// Each head's value is replaced by the total of the run that ends before it. The heads are then written out.
extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    reduce_by_key(arg::keys_in keys_in, arg::values_in values_in, arg::keys_out keys_out, arg::values_out values_out,
                  arg::count_out count_out, Count n, arg::op op, arg::equal equal, CompactLayout layout, Pacing pacing,
                  char* scratch) {
  if (n == 0) {
    if (threadIdx.x == 0) count_out.store(0, 0);
    return;
  }
  __shared__ LookBack<Carry, threads>::Shared shared;
  Loads<threads> loads;
  LookBack<Carry, threads> look_back(shared, scratch);
  stagger(look_back.tile(), pacing);
  const Count first = look_back.tile() * layout.items;
  const int count = items_before(n, first, layout.items);
  Key* const keys = dynamic_shared<Key>(layout.keys);
  Value* const values = dynamic_shared<Value>(layout.values);

  start_keys(loads, keys, keys_in, first, count);
  start_tile(loads, values, values_in, first, count);
  prefetch_ahead(keys_in, first, layout.items, n, pacing.tiles_ahead);
  prefetch_ahead(values_in, first, layout.items, n, pacing.tiles_ahead);
  loads.finish();
  Selection<threads> heads(dynamic_shared<char>(layout.selection), count);
  mark_heads<keys_in.pack>(heads, keys, first, equal);
  heads.count();

  // Each thread folds an odd number of values in a row, which keeps neighbours out of each other's banks.
  const int run = (layout.items + threads - 1) / threads | 1;
  const int begin = threadIdx.x * run;
  const int end = min(begin + run, count);
  Carry carry{};
  int first_head = -1;
#pragma unroll 1
  for (int i = begin; i < end;) {
    const int stop = min(i + 32, end);
    unsigned bits = heads.bits_from(i) & ~0U >> (32 - (stop - i));
    if (first_head < 0 && bits != 0) first_head = i + __ffs(bits) - 1;
    carry.low += __popc(bits);
    if (i == begin) carry.open = values[i++], bits >>= 1;
#pragma unroll unroll_if_small(sizeof(Value), 4)
    for (; i < stop; ++i, bits >>= 1) {
      const Value value = values[i];
      if (bits & 1) values[i] = carry.open;
      carry.open = bits & 1 ? value : op(carry.open, value);
    }
  }

  // The run that ends at a thread's first head may have begun in other threads and tiles.
  const auto join = [&](const Carry& a, const Carry& b) {
    const Count heads = a.heads() + b.heads();
    return Carry{unsigned(heads), unsigned(heads >> 32), b.heads() > 0 ? b.open : op(a.open, b.open)};
  };
  Partial<Carry> before;
  look_back.scan(carry, (count + run - 1) / run, before, join, [&] { heads.compact(keys), heads.compact(values); });
  __shared__ Count place;
  if (threadIdx.x == 0) place = before.filled ? before.value.heads() : 0;
  __syncthreads();
  if (first_head >= 0 && before.filled) {
    Value& ended = values[before.value.heads() - place];
    ended = first_head == begin ? before.value.open : op(before.value.open, ended);
  }
  if (begin < end && first + end == n) {
    before.append(carry, join);
    values_out.store(before.value.heads() - 1, before.value.open);
    count_out.store(0, before.value.heads());
  }

  const int skipped = first == 0 ? 1 : 0;  // No run ends before the very first head.
  store_tile<threads, kStorePieceBytes>(keys_out, place, keys, heads.size());
  store_tile<threads, kStorePieceBytes>(values_out, place - 1 + skipped, values + skipped, heads.size() - skipped);
}
