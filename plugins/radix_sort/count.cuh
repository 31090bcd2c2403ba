// The first step of a level: it chooses a segment's bins, and counts the records in each. Several blocks share a
// segment. Each counts in shared memory, and then adds its counts to the segment's.
#pragma once

#include "kiln/device/bounds.cuh"
#include "records.cuh"

namespace radix {

// The rank of one key for each thread, from scattered places. Every block that counts the segment gets the same ones.
KILN_INLINE Rank sampled_rank(const Operands& operands, const void* keys, const Segment& segment, int level) {
  // The multiples of 2^64 divided by the golden ratio are spread evenly, and follow no regular pattern of the keys.
  constexpr Wide kGoldenStep = 0x9e3779b97f4a7c15;
  const Count i = __umul64hi((level * blockDim.x + threadIdx.x) * kGoldenStep, segment.count);
  return operands.rank(operands.key_at(keys, segment.first + i));
}

// The ranks that the bins should cover, where each thread has `sampled` one. If most keys are equal, that is their rank
// alone. It then gets a bin to itself, so that only the few other keys reach the next level. The whole block calls it.
template <int Threads>
KILN_INLINE Bounds<Rank> ranks_to_cover(Rank sampled) {
  constexpr int kMostOfWarp = 24;
  __shared__ Rank frequent;
  const unsigned equal_lanes = warp() == 0 ? __match_any_sync(kAllLanes, sampled) : 0;
  const bool tells = __popc(equal_lanes) >= kMostOfWarp && equal_lanes >> lane() == 1;
  if (tells) frequent = sampled;
  if (__syncthreads_or(tells)) return {.low = frequent, .high = frequent};
  return block_bounds<Threads>(Bounds<Rank>{.low = sampled, .high = sampled});
}

// The narrowest bins that cover the sample. Their width is a power of two, so that a bin of width 1 is a single rank.
KILN_INLINE Bins bins_for(const Segment& segment, Bounds<Rank> sample) {
  const int width = bit_width(sample.range());
  int bin_bits = bit_width(unsigned(segment.bins.last));
  // Where each rank can have a cell of the table to itself, more bins would only make it share one.
  if (sample.range() < constant::most_cells) bin_bits = min(bin_bits, bit_width(constant::most_cells - 1U));
  const int shift = max(width - bin_bits, 0);
  const Rank span = ~Rank{0} >> (8 * sizeof(Rank) - min(shift + bin_bits, int(8 * sizeof(Rank))));

  // Keys beyond the sample's ends should fall inside the bins too. Their range often starts at a round number, and
  // otherwise the spare bins go on both sides.
  Rank low = sample.low - min(Rank((span - sample.range()) / 2), Rank(sample.low - segment.low));
  if (shift > 0 && sample.high - (sample.low & ~span) <= span) low = sample.low & ~span;
  if (segment.high - segment.low <= span) low = segment.low;
  return {.low = low, .shift = shift, .last = int(min(span, Rank(segment.high - low)) >> shift)};
}

// A segment's cells have 2^cell_bits_of() bins each.
KILN_INLINE int cell_bits_of(const Bins& bins) {
  return max(bit_width(unsigned(bins.last)) - bit_width(constant::most_cells - 1U), 0);
}
KILN_INLINE Bins cells_of(const Bins& bins) {
  return {.low = bins.low, .shift = bins.shift + cell_bits_of(bins), .last = bins.last >> cell_bits_of(bins)};
}

// Calls `visit(key)` for this thread's share of the segment. It is thread number `own` of the `threads` that share it.
template <class Visit>
KILN_INLINE void for_own_keys(const Operands& operands, const void* keys, const Segment& segment, Count own,
                              Count threads, Visit visit) {
  const auto in_flight = [&]<int Batch>(Count count, auto load, auto use) {
    Count i = own;
#pragma unroll 1
    for (; i + (Batch - 1) * threads < count; i += Batch * threads) {
      decltype(load(i)) held[Batch];
#pragma unroll
      for (int b = 0; b < Batch; ++b) held[b] = load(i + b * threads);
#pragma unroll
      for (int b = 0; b < Batch; ++b) use(held[b]);
    }
#pragma unroll 1
    for (; i < count; i += threads) use(load(i));
  };

  // The keys of an array are read in aligned packs, but for a few at either end.
  constexpr int kPack = 16 % sizeof(Key) == 0 ? 16 / sizeof(Key) : 1;
  using Keys = Pack<Key, kPack>;
  const Key* const array = global<Key>(keys) + segment.first;
  Count head = 0;
  Count packs = 0;
  if (kPack > 1 && !is_iterator(operands.keys_in, keys) && misalignment(array) % sizeof(Key) == 0) {
    head = min(Count((-misalignment(array) & 15) / sizeof(Key)), segment.count);
    packs = (segment.count - head) / kPack;
    in_flight.template operator()<4>(
        packs, [&](Count p) { return reinterpret_cast<const Word16*>(array + head)[p]; },
        [&](const Word16& word) {
#pragma unroll
          for (int k = 0; k < kPack; ++k) visit(reinterpret_cast<const Keys&>(word).items[k]);
        });
  }
  in_flight.template operator()<kInFlight<Key>>(
      segment.count - packs * kPack,
      [&](Count i) { return operands.key_at(keys, segment.first + (i < head ? i : i + packs * kPack)); }, visit);
}

// The whole block calls it. `tally(rank, add)` calls `add(counter)` for each counter that a key belongs to, and there
// are `size` of them. The block keeps several `copies` of each, side by side, and a lane always uses the same one. With
// 32 copies, no two lanes meet in a bank.
template <int Threads, class Tally>
KILN_INLINE void count_chunk(const Operands& operands, const void* keys, const Segment& segment, unsigned chunk,
                             int size, unsigned copies, Tally tally) {
  unsigned* const counters = dynamic_shared<unsigned>();
  for (int i = threadIdx.x; i < size * copies; i += Threads) counters[i] = 0;
  __syncthreads();
  unsigned* const own = counters + (lane() & copies - 1);
  for_own_keys(operands, keys, segment, Count(chunk) * Threads + threadIdx.x, Count(segment.chunks) * Threads,
               [&](const Key& key) {
                 tally(operands.rank(key), [&](unsigned counter) { atomicAdd(own + counter * copies, 1); });
               });
  __syncthreads();
  for (int i = threadIdx.x; i < size; i += Threads) {
    Wide sum = 0;
    for (unsigned copy = 0; copy < copies; ++copy) sum += counters[i * copies + (lane() + copy & copies - 1)];
    if (sum != 0) atomicAdd(global<Wide>(segment.counts) + i, sum);
  }
}

template <int Threads>
KILN_INLINE void count_bins(const Operands& operands, const void* keys, const Segment& segment, unsigned chunk,
                            Bins bins) {
  const Binner bin_of(bins);
  count_chunk<Threads>(operands, keys, segment, chunk, bins.last + 1, /*copies=*/1,
                       [&](Rank rank, auto add) { add(bin_of(rank)); });
}

}  // namespace radix
