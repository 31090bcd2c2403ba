// A warp folds one range of the input for each of its lanes, by moving a window along them.
//
// If each lane read its own range from global memory, the loads would not coalesce. So the warp repeats these steps:
//
//   1. It places the window at the first item that is not yet folded.
//   2. It loads the window into shared memory, with coalesced loads.
//   3. Each lane folds its slice, which is what the window holds of its range. The whole warp helps with a long slice.
//
//   ranges    | lane 0 | lane 1 |   lane 2            | lane 3 | lane 4  |
//   windows   |          first          |         second         | third |
//
// Where the ranges follow each other, one window serves many, so the warp waits for memory once for each window,
// whatever their lengths.
#pragma once

#include "kiln/device/tile.cuh"
#include "lane_fold.cuh"

namespace segmented {

using constant::window;

// One lane folds this many items in about the time that the warp's shuffles take, so fewer are never shared out.
constexpr int kForOneLane = kHeavy && constant::staged ? 8 : 32;

// This warp's shared memory, which holds one window. It is unused if items are not staged.
KILN_INLINE char* window_buffer() {
  __shared__ __align__(128) char buffers[kWarps][constant::staged ? warp_tile_bytes<arg::in>(window) : 128];
  return buffers[warp()];
}

// The warp folds items [from, to) of the window together, and every lane gets the total. `fold(from, to)` is one lane's
// fold. Each lane takes an odd number of items, so that they start in different banks.
template <class Fold>
KILN_INLINE Item fold_together(int from, int to, Fold fold, const arg::op& op) {
  const int per_lane = (to - from + 31) / 32 | 1;
  const int mine = from + lane() * per_lane;
  Item total{};
  if (mine < to) total = fold(mine, min(mine + per_lane, to));
  const int holders = __popc(__ballot_sync(kAllLanes, mine < to));
  return from_lane(warp_fold(total, holders, op), 0);
}

// Appends to each lane's `total` the fold of its slice [from, to). A lane folds a whole slice with `fold_alone`, and a
// piece of another lane's with `fold_piece`.
template <class FoldAlone, class FoldPiece>
KILN_INLINE void fold_slices(int from, int to, Partial<Item>& total, FoldAlone fold_alone, FoldPiece fold_piece,
                             const arg::op& op) {
  // A slice of up to `limit` items is folded by its own lane, and all such lanes work at once, so that takes as long as
  // `limit` items. The warp folds the longer slices together, one after another, and each takes as long as about
  // kForOneLane items. The limit doubles until the second time is no more than the first.
  int limit = kForOneLane;
  while (__popc(__ballot_sync(kAllLanes, to - from > limit)) * kForOneLane > limit) limit *= 2;
  const bool needs_help = to - from > limit;

  if (from < to && !needs_help) total.append(fold_alone(from, to), op);
  for (unsigned waiting = __ballot_sync(kAllLanes, needs_help); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(waiting) - 1;
    const int owner_from = __shfl_sync(kAllLanes, from, owner);
    const int owner_to = __shfl_sync(kAllLanes, to, owner);
    const Item slice = fold_together(owner_from, owner_to, fold_piece, op);
    if (lane() == owner) total.append(slice, op);
  }
}

// One position of the window. It covers `count` items from `start` on, and this lane's slice of those is [from, to).
struct Window {
  Count start;
  int count;
  int from;
  int to;
};

// Each lane has `left` items to fold from `position` on, and `unfinished` has a bit for each lane that has any. The
// window starts at the first of those lanes' positions. It ends with that lane's range, or if the ranges are `chained`,
// with the last range that starts in it. So it reads nothing far from a range.
KILN_INLINE Window place_window(Count position, Count left, unsigned unfinished, bool chained) {
  const int first_lane = __ffs(unfinished) - 1;
  const Count start = __shfl_sync(kAllLanes, position, first_lane);
  // Whether this lane's next item lies in the window. A position before the start compares as a huge number.
  const bool inside = left > 0 && static_cast<unsigned long long>(position - start) < window;
  const int from = inside ? position - start : 0;
  const int wanted_end = min(from + left, Count(window));
  const int last_lane = chained ? 31 - __clz(__ballot_sync(kAllLanes, inside)) : first_lane;
  const int count = max(__shfl_sync(kAllLanes, wanted_end, first_lane), __shfl_sync(kAllLanes, wanted_end, last_lane));
  return {.start = start, .count = count, .from = from, .to = inside ? max(min(wanted_end, count), from) : 0};
}

// Appends to each lane's `total` the fold of its slice of the window.
KILN_INLINE void fold_window(const Window& at, Partial<Item>& total, const arg::in& in, const arg::op& op) {
  if constexpr (constant::staged) {
    const Item* staged = warp_load_tile(window_buffer(), in, at.start, at.count);
    // If every lane's slice consists of whole aligned packs, the lanes can read them by vectorised loads.
    const bool whole_packs =
        in.pack > 1 && !kHeavy && __all_sync(kAllLanes, (at.from | at.to) % in.pack == 0 && misalignment(staged) == 0);
    const auto fold_piece = [&](int from, int to) { return fold_staged(staged, from, to, op); };
    const auto fold_alone = [&](int from, int to) {
      return whole_packs ? fold_staged_packs(staged, from, to, op) : fold_piece(from, to);
    };
    fold_slices(at.from, at.to, total, fold_alone, fold_piece, op);
    __syncwarp();  // The next window overwrites this one.
  } else {
    // Each of these items is longer than a cache line, so lanes read them straight from the input.
    const auto fold = [&](int from, int to) {
      if (!kLarge<Item> && in.contiguous()) return fold_array(in.address(at.start + from), to - from, op);
      return fold_items(in, at.start + from, to - from, op);
    };
    fold_slices(at.from, at.to, total, fold, fold, op);
  }
}

// Gives each lane the fold of its own `left` items from `position` on. The whole warp calls it. `chained` says that all
// the items between one lane's range and the next lane's may be read.
KILN_INLINE Partial<Item> fold_ranges(Count position, Count left, bool chained, const arg::in& in, const arg::op& op) {
  Partial<Item> total;
  // A short range that can share no window is not worth one of its own.
  if (!chained && left > 0 && left <= kForOneLane) {
    total = {fold_items(in, position, left, op), true};
    left = 0;
  }
  for (unsigned unfinished; (unfinished = __ballot_sync(kAllLanes, left > 0)) != 0;) {
    const Window at = place_window(position, left, unfinished, chained);
    fold_window(at, total, in, op);
    position += at.to - at.from;
    left -= at.to - at.from;
  }
  return total;
}

}  // namespace segmented
