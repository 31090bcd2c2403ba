// The first kernel: a warp takes a batch of segments, one for each lane, and finishes all but the long ones.
#pragma once

#include "window.cuh"

namespace segmented {

constexpr int kFew = sizeof(Item) <= 8 ? 8 : kWide ? 1 : 2;  // so many loads fit in a lane's registers
constexpr int kForOneWarp = constant::staged ? window : 16;  // items of a segment that a block need not share

// One lane's fold of at most kFew items, with all their loads in flight at once.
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

// Whether each segment starts within or at the end of the one before, so that a window may span them. Plain memory may
// also be read across small gaps.
KILN_INLINE bool chained(Range range, bool real, const arg::in& in) {
  const Count next = __shfl_down_sync(kAllLanes, range.begin, 1);
  const bool last = (__ballot_sync(kAllLanes, real) >> lane()) <= 1;
  return __all_sync(kAllLanes,
                    last || (range.begin <= next && next <= range.end + (in.contiguous() ? kForOneLane : 0)));
}

KILN_INLINE void list_long(const LongList& list, Count segment, Range range) {
  // Once it is full, nothing more is added, so the count of entries cannot run into that of chunks.
  if (LongList::entries_in(*static_cast<volatile unsigned long long*>(list.taken)) > list.most_entries) return;
  const unsigned long long taken = atomicAdd(list.taken, Count(Chunks(range, list).count) << LongList::kEntryBits | 1);
  const unsigned entry = LongList::entries_in(taken);
  if (entry < list.most_entries) list.entries[entry] = {range, segment, unsigned(taken >> LongList::kEntryBits), 0};
}

// Short segments of narrow items would leave a warp waiting for memory in every round, so it asks for all its rounds at
// once.
KILN_INLINE void prefetch_rounds(const arg::in& in, const arg::begin& begin, const arg::end& end, Count length,
                                 Count first, int count) {
  constexpr int kMostBytes = 4096;
  if (lane() != 0 || count <= 0) return;
  if constexpr (arg::begin::present) {
    if (begin.contiguous()) prefetch_bytes(begin.address(first), begin.address(first + count));
  }
  const Range front = range_of(first, begin, end, length);
  const Range back = range_of(first + count - 1, begin, end, length);
  const bool real = front.length() > 0 && back.length() > 0 && in_bounds({front.begin, back.end}, in);
  if (in.contiguous() && real && Count(back.end - front.begin) <= kMostBytes / Count(sizeof(Item)))
    prefetch_bytes(in.address(front.begin), in.address(back.end));
}

// A warp takes `rounds` batches of segments, and fetches each one's offsets a round early. If they are `Shared`, all
// the warps of a block take the same batch: each an equal part of its items, or if all are short, a few whole ones.
template <bool Shared>
KILN_INLINE void fold_rounds(const arg::in& in, const arg::out& out, Count segments, const arg::begin& begin,
                             const arg::end& end, const arg::op& op, const arg::init& init, Count length,
                             const Batches& batches, const LongList& list) {
  const int batch = batches.segments;
  const Count team = Shared ? blockIdx.x : Count(blockIdx.x) * kWarps + warp();
  Count segment = team * batch * batches.rounds + lane();
  int remaining = lane() < batch ? items_before(segments, segment, batch * batches.rounds) : 0;
  if (!Shared && sizeof(Item) < 4 && batches.rounds > 1) prefetch_rounds(in, begin, end, length, segment, remaining);
  Range next = remaining > 0 ? range_of(segment, begin, end, length) : Range{};
#pragma unroll 1
  for (int round = 0; round < batches.rounds; ++round, segment += batch, remaining -= batch) {
    const Range whole = next;
    next = remaining > batch ? range_of(segment + batch, begin, end, length) : Range{};
    check_segment(whole, in);
    const bool is_long = whole.length() > batches.longest;
    const bool together = Shared && __any_sync(kAllLanes, !is_long && whole.length() > kForOneWarp);
    const bool reports = remaining > 0 && (!Shared || lane() * kWarps / batch == warp());
    if (is_long && reports) list_long(list, segment, whole);
    const Range range = together ? part_for_warp(is_long ? Range{} : whole) : reports || !Shared ? whole : Range{};
    const Count items = is_long ? 0 : range.length();

    Partial<Item> total;
    if (Shared || __any_sync(kAllLanes, items > kFew)) {
      total = fold_ranges(range.begin, items, chained(whole, remaining > 0, in), in, op);
    } else if (items > 0) {
      total = {fold_few(in, range.begin, items, op), true};
    }
    if (together) total = join_warps(total, op);
    if (reports && !is_long) write_result(out, segment, total, op, init);
  }
}

extern "C" __global__ void __launch_bounds__(32 * kWarps, constant::resident)
    fold_batches(arg::in in, arg::out out, Count segments, arg::begin begin, arg::end end, arg::op op, arg::init init,
                 Count length, Batches batches, LongList list) {
  admit_next_kernel();
  if (batches.shared) {
    fold_rounds<true>(in, out, segments, begin, end, op, init, length, batches, list);
  } else {
    fold_rounds<false>(in, out, segments, begin, end, op, init, length, batches, list);
  }
}

}  // namespace segmented
