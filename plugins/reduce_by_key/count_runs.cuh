// reduce_by_key where every value is the same integer and the operator adds, as in a run-length encoding. A run's total
// is then that value times the distance from its head to the next one, so no values are staged or folded. For each
// tile, a block
//
//   1. loads the keys into shared memory, and marks the heads in a bitmap;
//   2. posts its Carry, and lists the places of the heads while its predecessors catch up;
//   3. stores the heads, and the total of each run that ends in the tile. If the list has no room for all the heads,
//      this takes several rounds.
//
//   keys       a  a | a  b  b  b  c  c | c  d      The middle tile stores the totals of a and b. That of a comes
//   heads      1  0 | 0  1  0  0  1  0 | 0  1      partly from the look-back, and that of b from the list alone.
#include "carry.cuh"

// What `length` values add up to. Signed or not, their sum wraps around as this product does.
KILN_INLINE Value times(const Value& value, int length) {
  Value total;
  reinterpret_cast<Word<sizeof(Value)>&>(total) =
      reinterpret_cast<const Word<sizeof(Value)>&>(value) * unsigned(length);
  return total;
}

// Whether a key is one word, so that neighbouring threads that each store one make a coalesced access. Other keys are
// moved to the front of the tile, and stored from there.
constexpr bool kKeyIsWord = sizeof(Key) <= 8 && sizeof(Key) == alignof(Key);

// Step 3, for the heads whose runs end in the tile, and the last head's key. The first head goes to keys_out[place].
// `places` has the first round's list already.
KILN_INLINE void store_runs(const Selection<threads>& heads, unsigned short* places, const Key* keys,
                            const Value& value, const arg::keys_out& keys_out, const arg::values_out& values_out,
                            Count place) {
  constexpr int kRound = constant::listed - 1;  // The list also has the head that ends the round's last run.
  const auto& all_keys = with_room(keys_out, place + heads.size());
  const auto& all_totals = with_room(values_out, place + heads.size());
#pragma unroll 1
  for (int first = 0; first < heads.size(); first += kRound) {
    if (first > 0) {
      __syncthreads();
      heads.list(first, places, constant::listed);
      __syncthreads();
    }
    // The threads are rotated, so that each warp's stores start at a cache line if the output does.
    const Count to = place + first;
    const int left = heads.size() - first;
#pragma unroll 2
    for (int j = (threadIdx.x + threads - unsigned(to) % 32) % threads; j < min(left, kRound); j += threads) {
      const int head = places[j];
      if constexpr (kKeyIsWord) all_keys.store(to + j, keys[head]);
      if (j + 1 < left) all_totals.store(to + j, times(value, places[j + 1] - head));
    }
  }
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    count_runs(arg::keys_in keys_in, arg::values_in values_in, arg::keys_out keys_out, arg::values_out values_out,
               arg::count_out count_out, arg::n n, arg::op op, arg::equal equal, CompactLayout layout, TilePlan plan,
               Pacing pacing, char* scratch) {
  const Tiles tiles(n, plan, pacing, scratch);
  if (tiles.empty()) return write_none_kept(count_out);
  tiles.for_each([&](const Tiles::Tile& tile) {
    __shared__ unsigned short places[constant::listed];
    Key* const keys = dynamic_shared<Key>(layout.keys);
    const Value value = values_in[0];
    const auto join = [&](const Carry& a, const Carry& b) { return join_carries(a, b, op); };

    // 1. Load, and mark the heads.
    start_keys(tile.loads, keys, keys_in, tile.first, tile.count);
    tile.prefetch_ahead(keys_in);
    tile.loads.finish();
    Selection<threads> heads(dynamic_shared<char>(layout.selection), tile.count);
    mark_heads<arg::keys_in::pack>(heads, keys, tile.first, equal);
    heads.count();
    __syncthreads();

    // 2. Look back. Only the first warp needs the tile's own Carry.
    const int last_head = warp() == 0 && heads.size() > 0 ? heads.place_of(heads.size() - 1) : 0;
    const Carry own{unsigned(heads.size()), 0, times(value, tile.count - last_head)};
    tile.look_back.post(own, join);
    heads.list(0, places, constant::listed);
    if constexpr (!kKeyIsWord) heads.compact(keys);
    tile.look_back.fetch(join);
    Partial<Carry> before;
    tile.look_back.append_earlier_tiles(before, join);
    const Count place = before.filled ? before.value.heads() : 0;

    // 3. Store. The run that ends at the first head began in an earlier tile, and the very last run ends at no head.
    if (threadIdx.x == threads - 1 && before.filled && heads.size() > 0) {
      values_out.store(place - 1, op(before.value.open, times(value, places[0])));
    }
    if (threadIdx.x == 0 && tile.look_back.is_last()) {
      before.append(own, join);
      values_out.store(before.value.heads() - 1, before.value.open);
      count_out.store(0, before.value.heads());
    }
    store_runs(heads, places, keys, value, keys_out, values_out, place);
    if constexpr (!kKeyIsWord) store_tile<threads, kStorePieceBytes>(keys_out, place, keys, heads.size());
  });
}
