// The only kernel for a few thousand records. Its time does not depend on how the keys are spread.
//
// A record's place is the number of records that go before it, and with so few, the whole GPU can afford to count those
// one by one. Every block loads the ranks of all the records, and finds the places of a slice of them. So no block
// waits for another, where a sort in one block would leave all the other multiprocessors idle.
#pragma once

#include "records.cuh"

namespace radix {

using SliceTile = Tile<kFewThreads, kLongestSlice, kLongestSlice>;

// Ranks of one byte are compared four at a time.
using FewRank = If<constant::rank_bits == 8, unsigned char, Rank>;

// How many of a row's 32 ranks are below `own`, or with `OrEqual`, not above it. Floats are exact for these counts, and
// adding them leaves the integer units to the comparisons.
template <bool OrEqual>
KILN_INLINE float count_in_row(const FewRank* row, FewRank own) {
  using Word = If<sizeof(FewRank) == 1, unsigned, Rank>;
  using Words = Pack<Word, 16 / sizeof(Word)>;
  float count = 0;
  unsigned in_each_byte = 0;
#pragma unroll
  for (int p = 0; p < 2 * sizeof(FewRank); ++p) {
    const Word16 loaded = reinterpret_cast<const Word16*>(row)[p];
#pragma unroll
    for (const Word word : reinterpret_cast<const Words&>(loaded).items) {
      if constexpr (sizeof(FewRank) == 1) {
        const unsigned four_own = own * 0x01010101U;
        in_each_byte += OrEqual ? __vsetleu4(word, four_own) : __vsetltu4(word, four_own);
      } else if (OrEqual ? word <= own : word < own) {
        count += 1;
      }
    }
  }
  return sizeof(FewRank) == 1 ? in_each_byte * 0x01010101U >> 24 : count;
}

// This warp's part of counting the records that go before record `own`, which is in row `own_row`. A row is 32 records.
KILN_INLINE int count_records_before(const FewRank* ranks, int rows, int own_row, int own) {
  constexpr int kWarps = kFewThreads / 32;
  const FewRank own_rank = ranks[own];
  float before = 0;
  int row = warp();
#pragma unroll 1
  for (; row < own_row; row += kWarps) before += count_in_row</*OrEqual=*/true>(ranks + 32 * row, own_rank);
  if (row == own_row) {
    // Each lane of this warp holds one of the row's ranks.
    before += count_in_row</*OrEqual=*/false>(ranks + 32 * row, own_rank);
    before += __popc(__match_any_sync(kAllLanes, Rank(own_rank)) & ((1U << lane()) - 1));
    row += kWarps;
  }
#pragma unroll 1
  for (; row < rows; row += kWarps) before += count_in_row</*OrEqual=*/false>(ranks + 32 * row, own_rank);
  return before;
}

// Each block has `slice` records, which is a whole number of rows. Unless it `sorts`, it only copies them. A sort in
// place starts with such a copy, because a block may write its records before another has read them.
extern "C" __global__ void __launch_bounds__(kFewThreads)
    sort_few(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::order order, arg::values_in values_in,
             arg::values_out values_out, BitRange bits, Arrays from, Arrays to, int slice, bool sorts) {
  __shared__ int places[kLongestSlice];
  const Operands operands{keys_in, keys_out, values_in, values_out, order, bits};
  Loads<kFewThreads> loads;
  wait_for_previous_kernel();
  admit_next_kernel();
  const int count = Count(n);
  const int first = blockIdx.x * slice;
  if (first >= count) return;
  const int own_count = min(slice, count - first);
  const SliceTile tile(loads, operands, from, first, own_count);
  if (threadIdx.x < kLongestSlice) {
    tile.order()[threadIdx.x] = threadIdx.x;
    places[threadIdx.x] = sorts ? 0 : first + threadIdx.x;
  }

  // The last row is filled up with the highest rank, which goes before no record.
  FewRank* const ranks = dynamic_shared<FewRank>(SliceTile::kBytes);
  const int rows = sorts ? (count + 31) / 32 : 0;
  in_full_batches<kFewThreads, 4>(
      threadIdx.x, 32 * rows, [&](int i) { return operands.key_at(from.keys, min(i, count - 1)); },
      [&](int i, const Key& key) { ranks[i] = i < count ? operands.rank(key) : ~Rank{0}; });
  loads.finish();

#pragma unroll 1
  for (int i = 0; sorts && i < own_count; i += 32) {
    atomicAdd(places + i + lane(), count_records_before(ranks, rows, (first + i) / 32, first + i + lane()));
  }
  __syncthreads();
  tile.store<kFewThreads>(to, 0, [&](int i, unsigned) { return Count{places[i]}; });
}

}  // namespace radix
