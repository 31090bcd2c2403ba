// fold_long, the second kernel. It folds the segments that fold_batches has listed, with as many blocks as the GPU
// holds. Each block takes one job after another, and a job is one chunk:
//
//   1. The block looks up which segment the chunk belongs to.
//   2. It folds the chunk, and leaves the total in scratch.
//   3. The block that finishes a segment's last chunk folds the chunks' totals, and writes the result.
//
// If the list has overflowed, a job is one segment instead. The block skips it unless it is long, and otherwise folds
// all its chunks in turn. The totals are grouped alike in both cases: each thread folds those of a few neighbouring
// chunks, and the block folds the threads'. So an overflow costs speed, but changes no bits.
#pragma once

#include "kiln/device/atomics.cuh"
#include "kiln/device/fold.cuh"
#include "long_list.cuh"
#include "teamwork.cuh"
#include "window.cuh"

namespace segmented {

// Gives every thread the fold of a chunk. The whole block calls it.
KILN_INLINE Item fold_chunk(Range chunk, const arg::in& in, const arg::op& op) {
  const Range stretch = own_stretch_of(lane() == 0 ? chunk : Range{});
  const Partial<Item> own = fold_ranges(stretch.begin, stretch.length(), /*chained=*/true, in, op);
  return from_lane(join_warps(own, op).value, 0);
}

// Deals out jobs to blocks. A block's first job is its own index. After that, blocks draw tickets from a counter, or if
// the list has overflowed, stride by the grid's size. Tickets matter because some blocks may start late: those that
// start while fold_batches ends can fragment shared memory, and leave no room for the rest. With tickets, a late block
// is left with no more than its first job.
struct Jobs {
  // The whole block calls this as it starts a job, so that the atomic's latency is hidden.
  KILN_INLINE void draw_ticket() {
    if (tickets != nullptr && threadIdx.x == 0) ticket = atomicAdd(tickets, 1);
  }

  // The whole block calls this when it has finished `job`.
  KILN_INLINE Count after(Count job) const {
    if (tickets == nullptr) return job + gridDim.x;
    __shared__ unsigned drawn;
    __syncthreads();  // Other threads may still be reading the previous ticket.
    if (threadIdx.x == 0) drawn = ticket;
    __syncthreads();
    return gridDim.x + drawn;
  }

  unsigned long long* tickets;  // This is null if blocks stride.
  unsigned ticket = 0;
};

// This kernel needs more registers than fold_batches. At most 8 blocks share a multiprocessor, so that each thread can
// have 64.
constexpr int kLongResident = smaller(constant::resident, 8);

extern "C" __global__ void __launch_bounds__(kThreads, kLongResident)
    fold_long(arg::in in, arg::out out, arg::segments segments, arg::begin begin, arg::end end, arg::op op,
              arg::init init, Count length, ScheduleRules rules, Schedule planned, LongList list) {
  __shared__ Item shared[kWarps];
  // fold_batches does not write the count, so it can be read while that kernel still runs.
  const Schedule& schedule = real_schedule(segments, rules, planned);
  const Ranges ranges{begin, end, length};

  wait_for_previous_kernel();
  const int entries = entries_in(*list.taken);
  const Count listed_chunks = chunks_in(*list.taken);
  // This is false if the list has overflowed.
  const bool listed = entries <= list.most_entries && listed_chunks <= list.most_chunks;

  Jobs jobs{.tickets = listed && listed_chunks > gridDim.x ? list.taken + 1 : nullptr};
  for (Count job = blockIdx.x; job < (listed ? listed_chunks : schedule.segments); job = jobs.after(job)) {
    jobs.draw_ticket();

    // The job is chunks [first_chunk, end_chunk) of one segment.
    LongSegment* const entry = list.entries + (listed ? find_entry(list, entries, job) : 0);
    const Range range = listed ? entry->range : ranges[job];
    if (range.length() <= schedule.longest) continue;
    const Chunks chunks(range, schedule.spread);
    const int per_thread = (chunks.count + kThreads - 1) / kThreads;
    const int first_chunk = listed ? job - entry->first_chunk : 0;
    const int end_chunk = listed ? first_chunk + 1 : chunks.count;

    // Thread 0 keeps the total of a listed chunk. Otherwise each thread gathers those of its own chunks.
    Partial<Item> mine;
#pragma unroll 1
    for (int chunk = first_chunk; chunk < end_chunk; ++chunk) {
      const Item total = fold_chunk(chunks[chunk], in, op);
      if (threadIdx.x == (listed ? 0 : chunk / per_thread)) mine.append(total, op);
    }

    // Where other blocks have the segment's other chunks, the last to finish gathers all the totals from scratch.
    if (listed && chunks.count > 1) {
      Item* const totals = static_cast<Item*>(list.chunk_totals) + entry->first_chunk;
      if (threadIdx.x == 0) totals[first_chunk] = mine.value;
      if (!last_to_arrive(&entry->chunks_done, chunks.count)) continue;
      const int count = min(chunks.count - int(threadIdx.x) * per_thread, per_thread);
      if (count > 0) mine.value = fold_items(totals, threadIdx.x * per_thread, count, op);
    }

    const int holders = (chunks.count + per_thread - 1) / per_thread;
    const Item total = fold_threads<kThreads>(mine.value, holders, shared, op);
    if (threadIdx.x == 0) write_result(out, listed ? entry->segment : job, {total, true}, op, init);
  }
}

}  // namespace segmented
