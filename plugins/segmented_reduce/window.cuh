// Folds a range for each lane of a warp, by moving a window of shared memory along them.
//
// Where the ranges follow each other, one window serves many, so the warp waits for memory once per window whatever
// their lengths. A lane folds its own part of the window, and the warp joins in where that part is large.
#pragma once

#include "kiln/device/tile.cuh"
#include "segments.cuh"

namespace segmented {

using constant::window;
constexpr bool kWide = sizeof(Item) > 32;
constexpr int kForOneLane = kWide && constant::staged ? 8 : 32;  // items that are never worth sharing out

KILN_INLINE char* window_buffer() {
  __shared__ __align__(128) char buffers[kWarps][constant::staged ? warp_tile_bytes<arg::in>(window) : 128];
  return buffers[warp()];
}

// One lane's fold of items [from, to) in shared memory, which are not empty. Narrow items are read four bytes at a
// time.
KILN_INLINE Item fold_staged(const Item* staged, int from, int to, const arg::op& op) {
  if constexpr (kWide) return fold_wide(staged + from, to - from, op);
  constexpr int K = sizeof(Item) == alignof(Item) && sizeof(Item) < 4 ? 4 / sizeof(Item) : 1;
  const Item* next = staged + from;
  Item total = *next++;
  int left = to - from - 1;
  const auto take_singles = [&](int count) {
#pragma unroll
    for (int k = 0; k < K - 1; ++k) {
      if (k < count) total = op(total, next[k]);
    }
    next += count;
    left -= count;
  };
  if constexpr (K > 1) take_singles(min(left, int(-shared_address(next) % 4 / sizeof(Item))));
#pragma unroll K> 1 ? 1 : sizeof(Item) <= 8 ? 4 : 1
  for (; left >= K; left -= K, next += K) {
    if constexpr (K == 1) {
      total = op(total, *next);
    } else {
      Pack<Item, K> pack;
      copy_words(&pack, reinterpret_cast<const Pack<Item, K>*>(next));
#pragma unroll
      for (int k = 0; k < K; ++k) total = op(total, pack.items[k]);
    }
  }
  if constexpr (K > 1) take_singles(left);
  return total;
}

// The same for whole, aligned packs. Rows of equal length start in the same bank, and wide loads make up for that.
KILN_INLINE Item fold_staged_packs(const Item* staged, int from, int to, const arg::op& op) {
  Partial<Item> total;
  for_packs<arg::in::pack>(staged + from, (to - from) / arg::in::pack,
                           [&](const Item& item) { total.append(item, op); });
  return total.value;
}

// Appends to each lane's `total` the fold of its items [from, to), as `fold_own(from, to)` reads them, or `fold(from,
// to)` reads a share of them.
template <class FoldOwn, class Fold>
KILN_INLINE void fold_parts(int from, int to, Partial<Item>& total, FoldOwn fold_own, Fold fold, const arg::op& op) {
  // Sharing out a part costs about as much as a lane takes for kForOneLane items.
  int most = kForOneLane;
  while (__popc(__ballot_sync(kAllLanes, to - from > most)) * kForOneLane > most) most *= 2;
  const bool shared_out = to - from > most;
  if (from < to && !shared_out) total.append(fold_own(from, to), op);
  for (unsigned waiting = __ballot_sync(kAllLanes, shared_out); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(waiting) - 1;
    const int first = __shfl_sync(kAllLanes, from, owner);
    const int end = __shfl_sync(kAllLanes, to, owner);
    const int each = (end - first + 31) / 32 | 1;
    const int mine = first + lane() * each;
    Item part{};
    if (mine < end) part = fold(mine, min(mine + each, end));
    part = from_lane(warp_fold(part, __popc(__ballot_sync(kAllLanes, mine < end)), op), 0);
    if (lane() == owner) total.append(part, op);
  }
}

// Each lane gets the total of the `left` items from `position` on. `spans` says that a window may span ranges.
KILN_INLINE Partial<Item> fold_ranges(Count position, Count left, bool spans, const arg::in& in, const arg::op& op) {
  Partial<Item> total;
  if (!spans && left > 0 && left <= kForOneLane) {
    total = {fold_items(in, position, left, op), true};
    left = 0;
  }
  for (unsigned active; (active = __ballot_sync(kAllLanes, left > 0)) != 0;) {
    // The window starts with the first unfinished segment, and ends with the last that starts in it.
    const int leader = __ffs(active) - 1;
    const Count start = __shfl_sync(kAllLanes, position, leader);
    const bool inside = left > 0 && static_cast<unsigned long long>(position - start) < window;
    const int from = inside ? position - start : 0;
    const int reach = min(from + left, Count(window));
    const int last = spans ? 31 - __clz(__ballot_sync(kAllLanes, inside)) : leader;
    const int stop = max(__shfl_sync(kAllLanes, reach, leader), __shfl_sync(kAllLanes, reach, last));
    const int to = inside ? max(min(reach, stop), from) : 0;

    if constexpr (constant::staged) {
      const Item* staged = warp_load_tile(window_buffer(), in, start, stop);
      const auto fold = [&](int a, int b) { return fold_staged(staged, a, b, op); };
      const bool packed =
          in.pack > 1 && !kWide && __all_sync(kAllLanes, (from | to) % in.pack == 0 && misalignment(staged) == 0);
      fold_parts(
          from, to, total, [&](int a, int b) { return packed ? fold_staged_packs(staged, a, b, op) : fold(a, b); },
          fold, op);
      __syncwarp();
    } else {
      const auto fold = [&](int a, int b) {
        if (!kLarge<Item> && in.contiguous()) return fold_wide(in.address(start + a), b - a, op);
        return fold_items(in, start + a, b - a, op);
      };
      fold_parts(from, to, total, fold, fold, op);
    }
    position += to - from;
    left -= to - from;
  }
  return total;
}

// When a block's warps all hold the same ranges, one for each of the first `most_shared` lanes: what falls to this warp
// of this lane's, if each warp takes an equal stretch of all their items.
KILN_INLINE Range part_for_warp(Range range) {
  constexpr int kLanes = constant::most_shared;
  const Count through = warp_scan<kLanes>(range.length(), kLanes, [](Count a, Count b) { return a + b; });
  const Count share = (from_lane(through, kLanes - 1) + 16 * kWarps - 1) / (16 * kWarps) * 16;
  const Count begin = range.begin + warp() * share - (through - range.length());
  return {max(begin, range.begin), min(begin + share, range.end)};
}

// Joins the totals of those parts, in every warp. The whole block calls it.
template <int Lanes = constant::most_shared>
KILN_INLINE Partial<Item> join_warps(const Partial<Item>& part, const arg::op& op) {
  __shared__ Item parts[kWarps][Lanes];
  __shared__ bool filled[kWarps][Lanes];
  __syncthreads();
  if (lane() < Lanes) parts[warp()][lane()] = part.value, filled[warp()][lane()] = part.filled;
  __syncthreads();
  Partial<Item> total;
#pragma unroll 1
  for (int w = 0; w < kWarps && lane() < Lanes; ++w) {
    if (filled[w][lane()]) total.append(parts[w][lane()], op);
  }
  return total;
}

}  // namespace segmented
