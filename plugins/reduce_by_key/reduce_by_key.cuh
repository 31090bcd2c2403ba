// Folds the values of each run of equal keys, in one pass. A run's first key is its head. The kernel replaces each
// head's value by the total of the run that ends just before it, and then keeps the heads, as `unique` does.
//
//   keys        a  a  b  b  b  c  c
//   values      1  2  3  4  5  6  7
//   replaced    -     3        12         No head follows the last run, so its total of 13 is stored apart.
//   keys_out    a  b  c
//   values_out  3  12 13                  A head's total belongs one place before its key.
//
// A block takes a tile, and each of its threads owns a strip of it: some items in a row.
//
//   1. The keys and values are loaded into shared memory, and the heads are marked in a bitmap.
//   2. Each thread folds its strip, and leaves a total at each head. The total at its first head is incomplete, because
//      the run that ends there may have begun before the strip.
//   3. A decoupled look-back gives each thread the Carry of all that comes before its strip. While it waits, the heads
//      and their totals move to the front of the tile.
//   4. Each thread completes the total at its first head, and the heads are stored.
#include "carry.cuh"

// Step 2, for values [begin, end) of the tile. It sets `first_head` to the place of the first head, if there is one.
KILN_INLINE Carry fold_strip(Value* values, int begin, int end, const Selection<threads>& heads, const arg::op& op,
                             int& first_head) {
  Carry carry{};
#pragma unroll 1
  for (int i = begin; i < end;) {
    // It takes one word of the bitmap's marks at a time. The lowest of `bits` always says whether item i is a head.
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
  return carry;
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    reduce_by_key(arg::keys_in keys_in, arg::values_in values_in, arg::keys_out keys_out, arg::values_out values_out,
                  arg::count_out count_out, arg::n n, arg::op op, arg::equal equal, CompactLayout layout, TilePlan plan,
                  Pacing pacing, char* scratch) {
  const Tiles tiles(n, plan, pacing, scratch);
  if (tiles.empty()) return write_none_kept(count_out);
  tiles.for_each([&](const Tiles::Tile& tile) {
    Key* const keys = dynamic_shared<Key>(layout.keys);
    Value* const values = dynamic_shared<Value>(layout.values);

    // 1. Load, and mark the heads.
    start_keys(tile.loads, keys, keys_in, tile.first, tile.count);
    start_tile(tile.loads, values, values_in, tile.first, tile.count);
    tile.prefetch_ahead(keys_in);
    tile.prefetch_ahead(values_in);
    tile.loads.finish();
    Selection<threads> heads(dynamic_shared<char>(layout.selection), tile.count);
    mark_heads<arg::keys_in::pack>(heads, keys, tile.first, equal);
    heads.count();

    // 2. Fold each strip. Its length is odd, so that neighbouring threads meet no bank conflicts.
    const int strip = (tile.capacity + threads - 1) / threads | 1;
    const int begin = threadIdx.x * strip;
    const int end = min(begin + strip, tile.count);
    int first_head = -1;
    const Carry carry = fold_strip(values, begin, end, heads, op, first_head);

    // 3. Look back.
    const auto join = [&](const Carry& a, const Carry& b) { return join_carries(a, b, op); };
    const int strips = (tile.count + strip - 1) / strip;
    Partial<Carry> before;
    tile.look_back.scan(carry, strips, before, join, [&] { heads.compact(keys), heads.compact(values); });
    // Thread 0 knows where the tile's first head goes in the output, and the barrier passes that to the others.
    __shared__ Count place;
    if (threadIdx.x == 0) place = before.filled ? before.value.heads() : 0;
    __syncthreads();

    // 4. Complete the totals, and store. The thread that owns the very last item stores the last run's total.
    if (first_head >= 0 && before.filled) {
      Value& total = values[before.value.heads() - place];  // Step 3 has moved it here.
      total = first_head == begin ? before.value.open : op(before.value.open, total);
    }
    if (tile.look_back.is_last() && begin < end && end == tile.count) {
      before.append(carry, join);
      values_out.store(before.value.heads() - 1, before.value.open);
      count_out.store(0, before.value.heads());
    }
    const int skipped = tile.first == 0 ? 1 : 0;  // No run ends before the very first head.
    store_tile<threads, kStorePieceBytes>(keys_out, place, keys, heads.size());
    store_tile<threads, kStorePieceBytes>(values_out, place - 1 + skipped, values + skipped, heads.size() - skipped);
  });
}
