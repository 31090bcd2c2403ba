// fold_batches, the first kernel. It finishes every segment but the long ones, which it lists for fold_long.
//
// A warp holds a batch of neighbouring segments, one in each lane. In each round it:
//
//   1. reads and checks the batch's offsets,
//   2. lists the segments that are long,
//   3. folds the others, as window.cuh describes,
//   4. writes their results, which lie side by side.
//
// Where segments are many, each warp has batches of its own. With two rounds, a block's tile is:
//
//   | warp 0, round 0 | warp 0, round 1 | warp 1, round 0 | warp 1, round 1 | ...
//
// Where they are too few for that, all the warps of a block take the same batch. schedule.hpp makes that choice.
#pragma once

#include "kiln/jit/memory.hpp"
#include "long_list.cuh"
#include "teamwork.cuh"
#include "window.cuh"

namespace segmented {

// A lane's registers hold this many items at once.
constexpr int kFew = sizeof(Item) <= 8 ? 8 : (kHeavy ? 1 : 2);
// Where a batch goes to a whole block, the block splits its items among the warps only if a segment has more than this
// many. If items are staged, one warp folds a shorter segment in a single window.
constexpr int kForOneWarp = constant::staged ? window : 16;

// One lane's fold of at most kFew items, straight from the input, with all their loads in flight at once.
KILN_INLINE Item fold_few(const arg::in& in, Count first, int count, const arg::op& op) {
  Item items[kFew]{};
#pragma unroll
  for (int i = 0; i < kFew; ++i) {
    if (i < count) items[i] = in[first + i];
  }
#pragma unroll
  for (int i = 1; i < kFew; ++i) {
    if (i < count) items[0] = op(items[0], items[i]);
  }
  return items[0];
}

// A lane's segment in one round. Lanes beyond the batch or beyond the last segment have none, and an empty range.
struct LaneSegment {
  Count index;
  Range range;
  bool exists;
};

// Whether each segment of the batch starts within the one before it or at its end, so that a window may span several.
// A contiguous input may be read between its segments too, so there a gap of a few items is allowed.
KILN_INLINE bool is_chained(const LaneSegment& mine, const arg::in& in) {
  const Count next_begin = __shfl_down_sync(kAllLanes, mine.range.begin, 1);
  const bool has_next = (__ballot_sync(kAllLanes, mine.exists) >> lane()) > 1;
  const int gap = in.contiguous() ? kForOneLane : 0;
  return __all_sync(kAllLanes, !has_next || (mine.range.begin <= next_begin && next_begin <= mine.range.end + gap));
}

// The kernel's arguments, and the steps that use them.
struct BatchFolder {
  // Folds the rounds of team number `team`, which is a block if `ByBlock`, and otherwise a warp.
  template <bool ByBlock>
  KILN_INLINE void fold_rounds(Count team) const {
    const int batch = schedule.batch;
    Count segment = team * batch * schedule.rounds + lane();
    // The number of the team's segments from this lane's on.
    int remaining = lane() < batch ? items_before(schedule.segments, segment, batch * schedule.rounds) : 0;
    if (!ByBlock && sizeof(Item) < 4 && schedule.rounds > 1) prefetch_rounds(segment, remaining);

    // Offsets are fetched a round early, so that they arrive while the warp folds.
    Range next = remaining > 0 ? ranges[segment] : Range{};
#pragma unroll 1
    for (int round = 0; round < schedule.rounds; ++round, segment += batch, remaining -= batch) {
      const LaneSegment mine{.index = segment, .range = next, .exists = remaining > 0};
      next = remaining > batch ? ranges[segment + batch] : Range{};
      check_segment(mine.range, in);
      if constexpr (ByBlock) {
        fold_as_block(mine);
      } else {
        fold_as_warp(mine);
      }
    }
  }

  // The warp has the batch to itself. If all its segments are tiny, a window would cost more than it saves.
  KILN_INLINE void fold_as_warp(const LaneSegment& mine) const {
    const bool is_long = mine.range.length() > schedule.longest;
    if (is_long && mine.exists) list_long(list, mine.index, mine.range, schedule.spread);
    const Count items = is_long ? 0 : mine.range.length();

    Partial<Item> total;
    if (__any_sync(kAllLanes, items > kFew)) {
      total = fold_ranges(mine.range.begin, items, is_chained(mine, in), in, op);
    } else if (items > 0) {
      total = {fold_few(in, mine.range.begin, items, op), true};
    }
    if (mine.exists && !is_long) write_result(out, mine.index, total, op, init);
  }

  // Every warp of the block holds this same batch. Each segment is owned by one of the warps, which lists it if it is
  // long, and otherwise writes its result. If no segment is worth splitting, each warp folds only those that it owns.
  // Otherwise the warps split all the items evenly, as teamwork.cuh describes.
  KILN_INLINE void fold_as_block(const LaneSegment& mine) const {
    const bool is_long = mine.range.length() > schedule.longest;
    const bool split = __any_sync(kAllLanes, !is_long && mine.range.length() > kForOneWarp);
    const bool owned = mine.exists && lane() * kWarps / schedule.batch == warp();
    if (is_long && owned) list_long(list, mine.index, mine.range, schedule.spread);

    Range range = owned ? mine.range : Range{};
    if (split) range = own_stretch_of(is_long ? Range{} : mine.range);
    Partial<Item> total = fold_ranges(range.begin, is_long ? 0 : range.length(), is_chained(mine, in), in, op);
    if (split) total = join_warps(total, op);
    if (owned && !is_long) write_result(out, mine.index, total, op, init);
  }

  // A batch of short segments of 1- to 3-byte items has so few bytes that the warp would mostly wait for memory. So
  // lane 0 prefetches into L2 the offsets and items of all the warp's `count` segments from `first` on.
  KILN_INLINE void prefetch_rounds(Count first, int count) const {
    constexpr int kMostBytes = 4096;  // With more than this, the rounds keep memory busy by themselves.
    if (lane() != 0 || count <= 0) return;
    if constexpr (arg::begin::present) {
      if (ranges.begin.contiguous()) prefetch_bytes(ranges.begin.address(first), ranges.begin.address(first + count));
    }
    const Range front = ranges[first];
    const Range back = ranges[first + count - 1];
    const bool valid = front.length() > 0 && back.length() > 0 && in_bounds({front.begin, back.end}, in);
    if (in.contiguous() && valid && back.end - front.begin <= kMostBytes / Count(sizeof(Item))) {
      prefetch_bytes(in.address(front.begin), in.address(back.end));
    }
  }

  const arg::in& in;
  const arg::out& out;
  const arg::op& op;
  const arg::init& init;
  const Ranges ranges;
  const Schedule& schedule;
  const LongList& list;
};

extern "C" __global__ void __launch_bounds__(kThreads, constant::resident)
    fold_batches(arg::in in, arg::out out, arg::segments segments, arg::begin begin, arg::end end, arg::op op,
                 arg::init init, Count length, ScheduleRules rules, Schedule planned, LongList list) {
  admit_next_kernel();
  const Schedule& schedule = real_schedule(segments, rules, planned);
  const BatchFolder folder{in, out, op, init, Ranges{begin, end, length}, schedule, list};
  for_own_tiles(segments, schedule.tiles, [&](Count tile) {
    if (schedule.by_block) {
      folder.fold_rounds<true>(tile);
    } else {
      folder.fold_rounds<false>(tile * kWarps + warp());
    }
  });
}

}  // namespace segmented
