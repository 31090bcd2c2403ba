// The other way to sort: the whole input is split by each digit in turn, from the lowest on. Its time does not depend
// on how the keys are spread, so it serves narrow keys, and skewed ones that would take many levels.
//
// One read counts all the digits. Each pass is then a level with a single split, which needs no table.
#pragma once

#include "count.cuh"
#include "kiln/device/sums.cuh"

namespace radix {

// Whether the root's sample speaks for this way. Each thread has the `rank` of one of its keys. The whole block calls
// it.
KILN_INLINE bool prefers_lowest_first(Rank rank, Bounds<Rank> sample, const Segment& root, const Limits& limits) {
  // Each cell has a count, and a fingerprint of one of its ranks.
  const Bins cells = cells_of(root.bins);
  unsigned* const counts = dynamic_shared<unsigned>();
  unsigned* const fingerprints = counts + cells.last + 1;
  __shared__ unsigned varying_digits;
  for (int i = threadIdx.x; i < 2 * (cells.last + 1); i += kRootThreads) counts[i] = 0;
  if (threadIdx.x == 0) varying_digits = 0;
  __syncthreads();

  unsigned varying = 0;
  for (int pass = 0; pass * limits.digit_bits < limits.bits; ++pass) {
    varying |= __any_sync(kAllLanes, (rank ^ sample.low) >> pass * limits.digit_bits & limits.digits - 1) << pass;
  }
  if (lane() == 0) atomicOr(&varying_digits, varying);
  const unsigned cell = Binner(cells)(rank);
  const unsigned fingerprint = unsigned(rank) ^ unsigned(Wide(rank) >> 32);
  atomicMax(fingerprints + cell, fingerprint);
  __syncthreads();

  // Evenly spread keys would take this many levels. The first of them gives a large cell a child of its own, and the
  // others can finish that child only if it has at most `reach` records. The keys are skewed if a cell seems to have
  // more.
  int levels = 1;
  float reach = limits.capacity;
  for (; root.count > kUsualFill * reach * limits.digits; ++levels) reach *= limits.digits;
  // A key that is merely frequent costs little, because it gets a child of its own and is then done. But in a small
  // input, each further level costs as much as three passes, since it is mostly waiting.
  const bool small = levels == 1;
  constexpr float kFewestTelling = 8;  // So many samples seldom meet in a cell by chance.
  const float most_samples = max(kUsualFill * kUsualFill * reach / root.count * kRootThreads, kFewestTelling);
  const bool skewed =
      __syncthreads_or(fingerprints[cell] != fingerprint && atomicAdd(counts + cell, 1) >= most_samples);

  const int passes = __popc(varying_digits);
  constexpr int kLevelsForSkew = 2;  // as a guess
  return passes <= levels + 1 || (skewed && (small || passes <= levels + 1 + kLevelsForSkew));
}

// The whole block counts every digit of its chunk's keys.
KILN_INLINE void count_digits(const Operands& operands, const void* keys, const Segment& root, const Limits& limits) {
  const int passes = limits.passes();
  const int digit_bits = limits.digit_bits;
  const int digits = limits.digits;
  // Clearing and adding up the copies of the counters should cost less than counting the block's keys.
  const Count room = smaller(constant::most_root_bins, root.count >> bit_width(gridDim.x) + 1);
  const int copies = 1 << bit_width(unsigned(clamp(int(room) / max(passes * digits, 1), 1, 32))) - 1;
  count_chunk<kRootThreads>(operands, keys, root, blockIdx.x, passes * digits, copies, [&](Rank rank, auto add) {
    constexpr int kUsualPasses = constant::rank_bits / 8;
    if (digits == kMostDigits && passes == kUsualPasses) {
#pragma unroll
      for (int pass = 0; pass < kUsualPasses; ++pass) add(pass * kMostDigits + (rank >> 8 * pass & 255));
      return;
    }
#pragma unroll 1
    for (int pass = 0; pass < passes; ++pass, rank >>= digit_bits) add(pass * digits + (rank & digits - 1));
  });
}

// Turns the digits' counts into a level for each pass. The whole block calls it, and warp p plans pass p. A pass is
// left out if all keys have the same digit. The two warps after the last plan copies, as passes whose only digit is 0.
KILN_INLINE void plan_passes(const Segment& root, const Workspace& workspace, const Limits& limits, int tile) {
  constexpr int kOwnDigits = kMostDigits / 32;
  const int passes = limits.passes();
  const bool copies = warp() >= passes;
  Count counts[kOwnDigits];
  Count sum = 0;
  bool constant_digit = copies;
#pragma unroll
  for (int i = 0; i < kOwnDigits; ++i) {
    const int digit = kOwnDigits * lane() + i;
    sum += counts[i] = !copies && digit < limits.digits ? global<Wide>(root.counts)[warp() * limits.digits + digit] : 0;
    constant_digit |= counts[i] == root.count;
  }
  __shared__ bool needed[32];
  constant_digit = __any_sync(kAllLanes, constant_digit);
  if (lane() == 0) needed[warp()] = !constant_digit;
  __syncthreads();

  // The last pass must write the result, and the first must not overwrite its own input.
  unsigned chosen = __ballot_sync(kAllLanes, needed[lane()]);
  if (chosen == 0) chosen = 1 << passes;
  if (workspace.in_place && __popc(chosen) % 2 != 0) chosen |= 2 << passes;
  if ((chosen >> warp() & 1) == 0) return;
  const int level = __popc(chosen & ((1 << warp()) - 1));
  const int later = __popc(chosen) - 1 - level;
  const auto written = [](int passes_after) {
    if (passes_after == 0) return Place::result;
    return passes_after % 2 != 0 ? Place::spare : Place::second;
  };

  // The passes share the rows of the look-back. A pass writes only rows above its own row 0, so each later pass has its
  // row 0 one lower, where it is safe until its turn.
  Wide* const rows = global<Wide>(workspace.rows) + later * limits.digits;
  const int digits = copies ? 1 : limits.digits;
  Count start = warp_inclusive_sum(sum) - sum;
#pragma unroll
  for (int i = 0; i < kOwnDigits; start += counts[i++]) {
    const int digit = kOwnDigits * lane() + i;
    if (digit < digits) rows[digit] = look_back_word(level, /*inclusive=*/true, start);
  }
  if (lane() != 0) return;
  workspace.passes[level] = {.first = 0,
                             .count = root.count,
                             .from = workspace.at(level == 0 ? Place::input : written(later + 1)),
                             .to = workspace.at(written(later)),
                             .cells = {.low = 0, .shift = copies ? 0 : warp() * limits.digit_bits, .last = digits - 1},
                             .mask = Wide(digits - 1),
                             .rows = rows,
                             .digits = short(digits),
                             .stable = true};
  Level& counters = workspace.control->levels[level];
  counters.tiles.count = divide_up(root.count, tile);
  counters.only_split = workspace.passes + level;
}

}  // namespace radix
