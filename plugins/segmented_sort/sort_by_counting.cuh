// The quickest way for a block to sort one short segment, when the GPU has nothing else to do.
//
// Each record gets a team of lanes, which counts the records that go before it. That count is the record's index in the
// result. This makes many more comparisons than merging does, but none of them waits for another.
#pragma once

#include "columns.cuh"

namespace segment_sort {

// The lanes of a record's team. Shorter segments get larger teams, up to this size.
constexpr int kMostCounters = 8;

// The whole block calls it, for a segment of at most kLongestCounted items that lie side by side.
KILN_INLINE void sort_by_counting(Segment segment, const Inputs& inputs, const Outputs& outputs, const Less& less) {
  __shared__ unsigned taken[kLongestCounted / 32];  // a bit for each index of the result
  Key* const keys = TileBuffers::keys();
  const int length = segment.length;
  const int team_bits = min(__clz(max(length, 2) - 1) - __clz(threads - 1), levels_for(kMostCounters));
  const int member = threadIdx.x & ((1 << team_bits) - 1);
  const int own = threadIdx.x >> team_bits;
  const bool leads = own < length && member == 0;
  TileBuffers::Record record{};
  if (leads) {
    record = inputs.read<TileBuffers>(segment.first + own);
    keys[own] = record.key;
  }
  if (!Less::kTakesAnyBits && threadIdx.x < kLongestCounted / 32) taken[threadIdx.x] = 0;
  __syncthreads();

  int index = 0;
  if (own < length) {
    const Key key = keys[own];
    constexpr int kUnroll = sizeof(Key) <= 8 ? 4 : 1;
#pragma unroll kUnroll
    for (int i = member; i < length; i += 1 << team_bits) {
      // An equal key counts only if it comes earlier, which makes the sort stable. This is
      // `earlier ? !less(key, other) : less(other, key)`, with one call that all lanes make together.
      const Key other = keys[i];
      const bool earlier = i < own;
      index += (less(pick(earlier, key, other), pick(earlier, other, key)) != earlier) & (i != own);
    }
  }
#pragma unroll 1
  for (int bit = 0; bit < team_bits; ++bit) index += __shfl_xor_sync(kAllLanes, index, 1 << bit);

  // A comparator that is no strict weak order can give two records one index. The segment then stays unsorted.
  if constexpr (!Less::kTakesAnyBits) {
    const unsigned bit = 1U << index % 32;
    if (__syncthreads_or(leads && (atomicOr(&taken[index / 32], bit) & bit) != 0)) index = own;
  }
  if (leads) outputs.write(segment.first + index, record);
}

}  // namespace segment_sort
