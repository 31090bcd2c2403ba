// The second kernel: blocks share out the chunks of the long segments.
#pragma once

#include "kiln/device/mailbox.cuh"
#include "window.cuh"

namespace segmented {

// The listed segment that a chunk belongs to. The warp searches 32 ways at once.
KILN_INLINE int find_entry(const LongList& list, int entries, unsigned chunk) {
  int found = 0;
  for (int range = entries; range > 1;) {
    const int step = (range + 31) / 32;
    const bool reached = lane() * step < range && list.entries[found + lane() * step].first_chunk <= chunk;
    const int skipped = (__popc(__ballot_sync(kAllLanes, reached)) - 1) * step;
    found += skipped;
    range = min(step, range - skipped);
  }
  return found;
}

// Gives lane 0 of each warp the fold of a chunk.
KILN_INLINE Item fold_chunk(Range chunk, const arg::in& in, const arg::op& op) {
  const Range part = part_for_warp(lane() == 0 ? chunk : Range{});
  return join_warps(fold_ranges(part.begin, part.length(), true, in, op), op).value;
}

// Deals out jobs to blocks. The grid is as large as the GPU holds, but blocks that start while the first kernel's end
// may leave gaps in shared memory, so that others start late. With tickets, those get no more than their first job.
struct Jobs {
  // The whole block calls these, as it starts a job and when it wants the next.
  KILN_INLINE void draw_ticket() {
    if (tickets != nullptr && threadIdx.x == 0) ticket = atomicAdd(tickets, 1);
  }
  KILN_INLINE Count after(Count job) const {
    if (tickets == nullptr) return job + gridDim.x;
    __shared__ unsigned drawn;
    __syncthreads();
    if (threadIdx.x == 0) drawn = ticket;
    __syncthreads();
    return gridDim.x + drawn;
  }

  unsigned long long* tickets;  // null for equal shares
  unsigned ticket = 0;
};

// The chunks' totals are folded the same way whether or not the list overflowed: each thread folds a few in a row, and
// then the block folds those. So a full list costs speed, since one block does a whole segment, but changes no bits.
extern "C" __global__ void __launch_bounds__(32 * kWarps, constant::resident < 8 ? constant::resident : 8)
    fold_long(arg::in in, arg::out out, Count segments, arg::begin begin, arg::end end, arg::op op, arg::init init,
              Count length, Batches batches, LongList list) {
  constexpr int kThreads = 32 * kWarps;
  __shared__ Item shared[kWarps];
  wait_for_previous_kernel();
  const int entries = LongList::entries_in(*list.taken);
  const Count listed_chunks = *list.taken >> LongList::kEntryBits;
  const bool listed = entries <= list.most_entries && listed_chunks <= list.most_chunks;

  Jobs jobs{listed && listed_chunks > gridDim.x ? list.taken + 1 : nullptr};
  for (Count job = blockIdx.x; job < (listed ? listed_chunks : segments); job = jobs.after(job)) {
    jobs.draw_ticket();
    LongSegment* const entry = list.entries + (listed ? find_entry(list, entries, job) : 0);
    const Range range = listed ? entry->range : range_of(job, begin, end, length);
    if (range.length() <= batches.longest) continue;
    const Chunks chunks(range, list);
    const int each = (chunks.count + kThreads - 1) / kThreads;
    const int first = listed ? job - entry->first_chunk : 0;

    Partial<Item> mine;
#pragma unroll 1
    for (int chunk = first; chunk < (listed ? first + 1 : chunks.count); ++chunk) {
      const Item total = from_lane(fold_chunk(chunks[chunk], in, op), 0);
      if (threadIdx.x == (listed ? 0 : chunk / each)) mine.append(total, op);
    }
    if (listed && chunks.count > 1) {
      Item* const totals = static_cast<Item*>(list.chunk_totals) + entry->first_chunk;
      if (threadIdx.x == 0) totals[first] = mine.value;
      if (!last_to_arrive(&entry->chunks_done, chunks.count)) continue;
      const int count = min(chunks.count - int(threadIdx.x) * each, each);
      if (count > 0) mine.value = fold_items(totals, threadIdx.x * each, count, op);
    }
    const Item total = fold_threads<kThreads>(mine.value, (chunks.count + each - 1) / each, shared, op);
    if (threadIdx.x == 0) write_result(out, listed ? entry->segment : job, {total, true}, op, init);
  }
}

}  // namespace segmented
