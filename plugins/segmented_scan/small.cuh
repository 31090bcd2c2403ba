// Scans each segment within one block, straight from global memory into registers. No block depends on another, so
// there is no scratch to zero, and a call is a single launch. That makes it the fastest way for a small call.
//
// A block takes a few segments. Each short one gets a warp, and then all the warps take each long one together. A warp
// holds a *batch* of some rows of 32 items, so its accesses are coalesced:
//
//   a long segment   | warp 0's batch | warp 1's batch | ... | warp 0's next batch | ...
//   a batch          | row 0: lanes 0 to 31 | row 1 | ... |
#pragma once

#include "initial_value.hpp"
#include "kiln/device/warp.cuh"
#include "positions.hpp"

namespace segment_scan {

using namespace kiln;

// One warp's batch. The whole warp calls its functions.
template <class Item>
class Batch {
 public:
  static constexpr int kRows = constant::batch_rows;
  // Rows are scanned this many side by side, to hide the latency of shuffles. Groups past the last item are skipped.
  static constexpr int kGroup = kRows >= 8 ? 4 : 2;
  static constexpr int kItems = 32 * kRows;

  // It has `count` items, at least one, from index `head` on. In a reverse scan their indices go down.
  KILN_INLINE Batch(Count head, int count, bool reverse) : head_(head), count_(count), reverse_(reverse) {}

  // Loads the items, scans them among themselves, and gives all lanes their total.
  KILN_INLINE Item scan(const arg::in& in, const arg::op& op) {
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (lane() < lanes(r)) rows_[r] = in[index(r)];
    }
    Item total;
#pragma unroll
    for (int group = 0; group < kRows; group += kGroup) {
      if (group > 0 && lanes(group) <= 0) break;
#pragma unroll
      for (int r = group; r < group + kGroup; ++r) rows_[r] = warp_scan(rows_[r], lanes(r), op);
#pragma unroll
      for (int r = group; r < group + kGroup; ++r) {
        if (r > 0 && lane() < lanes(r)) rows_[r] = op(total, rows_[r]);
        const Item last = from_lane(rows_[r], min(lanes(r), 32) - 1);
        if (r == 0 || lanes(r) > 0) total = last;
      }
    }
    return total;
  }

  // Stores the results, given the fold of all that comes `before` the batch.
  KILN_INLINE void store(const arg::out& out, const Partial<Item>& before, const arg::op& op, bool exclusive) const {
    Item previous = before.value;  // The last lane's is the result that comes before this row.
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      if (r > 0 && r % kGroup == 0 && lanes(r) <= 0) break;
      Item result = rows_[r];
      if (before.filled && lane() < lanes(r)) result = op(before.value, result);
      if (exclusive) {
        const Item passed = pick(lane() == 31, previous, result);
        previous = result;
        result = from_lane(passed, (lane() + 31) % 32);
      }
      if (lane() < lanes(r)) out.store(index(r), result);
    }
  }

 private:
  // The lanes below this number have an item in row r.
  KILN_INLINE int lanes(int r) const { return count_ - 32 * r; }
  KILN_INLINE Count index(int r) const { return reverse_ ? head_ - lane() - 32 * r : head_ + lane() + 32 * r; }

  Count head_;
  int count_;
  bool reverse_;
  Item rows_[kRows]{};
};

// How the warps of a block tell each other their batches' totals.
template <class Item>
class WarpTotals {
 public:
  // The whole block calls it, and the first `warps` warps bring a `total`. To `before` it appends the totals of the
  // warps before this one, and to `running` all of them.
  KILN_INLINE void exchange(const Item& total, int warps, Partial<Item>& before, Partial<Item>& running,
                            const arg::op& op) {
    constexpr int kWarps = constant::small_threads / 32;
    __shared__ Item totals[2][kWarps];  // They take turns, so one barrier for each exchange is enough.
    turn_ ^= 1;
    if (lane() == 0) totals[turn_][warp()] = total;
    __syncthreads();
    const Item through = warp_scan<kWarps>(totals[turn_][lane() % kWarps], warps, op);
    if (warp() > 0 && warp() < warps) before.append(from_lane(through, warp() - 1), op);
    running.append(from_lane(through, warps - 1), op);
  }

 private:
  int turn_ = 0;
};

// Two blocks share a multiprocessor. The call is small, so positions fit in 32 bits.
extern "C" __global__ void __launch_bounds__(constant::small_threads, 2)
    scan_small(arg::in in, arg::out out, arg::n n, arg::op op, arg::segments segments, arg::begin begin, arg::end end,
               Count equal_length, arg::init init, arg::inits inits, arg::exclusive exclusive, arg::reverse reverse,
               SmallPlan plan) {
  using Item = arg::in::Item;
  constexpr int kBatchItems = Batch<Item>::kItems;
  // The host never launches this kernel with a count on the device, and an empty one is quicker to link.
  if (arg::n::on_device() || arg::segments::on_device()) return;

  // Every warp reads the offsets of all the block's segments, one in each lane.
  const Count first = Count(blockIdx.x) * plan.in_block;
  Offsets offsets{};
  if (lane() < items_before(segments, first, plan.in_block))
    offsets = offsets_of(first + lane(), begin, end, equal_length);
  // The subtraction is unsigned, or nvJitLink 13.0 makes this max(end - begin, 0), which overflows for an empty
  // segment.
  const int lengths = Positions{n}.filled(offsets) ? unsigned(offsets.end) - unsigned(offsets.begin) : 0;
  unsigned long_ones = __ballot_sync(kAllLanes, lengths > plan.longest_short);

  // The first turn is for this warp's own segment, if that is short. Each later one is for a long segment.
  WarpTotals<Item> totals;
  int segment = warp();
#pragma unroll 1
  for (bool together = false;; together = true) {
    const int length = together || (long_ones >> segment & 1) == 0 ? from_lane(lengths, segment) : 0;
    const Count start = from_lane(reverse ? offsets.end : offsets.begin, segment);
    Partial<Item> running;
    if (length > 0 && (arg::inits::present || init)) running = {initial_value(init, inits, first + segment), true};

    const int step = together ? constant::small_threads / 32 * kBatchItems : kBatchItems;
#pragma unroll 1
    for (int done = 0; done < length; done += step) {
      const int position = done + (together ? warp() * kBatchItems : 0);
      const int count = min(length - position, kBatchItems);
      Batch<Item> batch(reverse ? start - 1 - position : start + position, count, reverse);
      Item total{};
      if (count > 0) total = batch.scan(in, op);
      Partial<Item> before = running;
      if (together) {
        totals.exchange(total, (min(length - done, step) + kBatchItems - 1) / kBatchItems, before, running, op);
      } else {
        running.append(total, op);
      }
      if (count > 0) batch.store(out, before, op, exclusive);
    }

    if (long_ones == 0) return;
    segment = __ffs(long_ones) - 1;
    long_ones &= long_ones - 1;
  }
}

}  // namespace segment_scan
