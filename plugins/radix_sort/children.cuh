// Puts the children of a segment on the lists: the short ones as buckets, and the long ones as segments of the next
// level.
#pragma once

#include "records.cuh"

namespace radix {

KILN_INLINE Bucket pack_bucket(Count first, int count, Place place) {
  return Wide(first) << 16 | count << 2 | int(place);
}
KILN_INLINE Count bucket_first(Bucket bucket) { return bucket >> 16; }
KILN_INLINE int bucket_count(Bucket bucket) { return bucket >> 2 & kIndexMask; }
KILN_INLINE Place bucket_place(Bucket bucket) { return Place(bucket & 3); }

// What the steps of one level share.
struct LevelContext {
  KILN_INLINE Level& counters(int later = 0) const { return *global<Level>(workspace.control->levels + level + later); }
  KILN_INLINE Segment* segments(int later = 0) const {
    return global<Segment>(workspace.segments) + (level + later) % 2 * workspace.most_segments;
  }
  KILN_INLINE unsigned* chunk_owners(int later = 0) const {
    return global<unsigned>(workspace.chunk_owners) + (level + later) % 2 * workspace.most_chunks;
  }

  const Workspace& workspace;
  const Limits& limits;
  const Grain& grain;
  int level;
};

// Each lane has a `job` of some number of `entries`, which may be thousands. The lanes do each job together, by calling
// `write(job, entry)`.
template <class Job, class Write>
KILN_INLINE void share_entries(const Job& job, unsigned entries, Write write) {
  if (entries == 1) write(job, 0);
#pragma unroll 1
  for (unsigned lanes = __ballot_sync(kAllLanes, entries > 1); lanes != 0; lanes &= lanes - 1) {
    const int owner = __ffs(lanes) - 1;
    const Job shared = from_lane(job, owner);
    const unsigned count = from_lane(entries, owner);
#pragma unroll 1
    for (unsigned entry = lane(); entry < count; entry += 32) write(shared, entry);
  }
}

// Lists a child as buckets, or as none if `pieces` is 0. It has several only if its ranks are all equal. Whole warps
// call it.
KILN_INLINE void list_buckets(const LevelContext& context, const Segment& child, unsigned pieces) {
  struct Job {
    Count first;
    Count count;
    unsigned first_bucket;
    Place place;
  };
  // One atomic for the warp keeps neighbouring buckets together on the list.
  const PrefixSum sum = warp_exclusive_sum(pieces);
  unsigned first_bucket = 0;
  if (lane() == 0 && sum.total > 0) first_bucket = atomicAdd(&context.workspace.control->buckets.count, sum.total);
  const Job own{child.first, child.count, from_lane(first_bucket, 0) + sum.before, child.place};
  const int capacity = context.limits.capacity;
  share_entries(own, pieces, [&](const Job& job, unsigned piece) {
    const Count before = Count(piece) * capacity;
    context.workspace.buckets[job.first_bucket + piece] =
        pack_bucket(job.first + before, items_before(job.count, before, capacity), job.place);
  });
}

// Lists a child as a segment of the next level, if `wanted`. Whole warps call it.
KILN_INLINE void list_segment(const LevelContext& context, Segment child, bool wanted) {
  struct Job {
    unsigned first_chunk;
    unsigned segment;
  };
  Level& next = context.counters(1);
  Job own{};
  if (wanted) {
    child.chunks = child.counted ? 1 : divide_up(child.count, context.grain.chunk);
    own = {.first_chunk = atomicAdd(&next.chunks.count, unsigned(child.chunks)),
           .segment = atomicAdd(&next.segments, 1)};
    child.first_chunk = own.first_chunk;
    if (!child.counted) {
      const int fewest = context.level < kLastGenerousLevel ? kFewestGenerousBins : kFewestBins;
      const int bins = power_of_two_near(child.count / kRecordsPerBin, fewest, constant::most_cells);
      child.bins.last = bins - 1;
      child.counts = context.workspace.counts + atomicAdd(&next.counts, Wide(bins));
    }
    context.segments(1)[own.segment] = child;
  }
  share_entries(own, wanted ? child.chunks : 0, [&](const Job& job, unsigned chunk) {
    context.chunk_owners(1)[job.first_chunk + chunk] = job.segment;
  });
}

}  // namespace radix
