// The second kernel. It sorts the medium segments, and each tile of the long ones.
//
// A block takes a job at a time. That is one tile of a long segment, or up to eight medium segments of one class. Each
// of those parts gets a team of warps, and is short enough for the same fraction of the buffers:
//
//   warps      0   1   2   3   4   5   6   7
//   class 0  |---|-- |---|-- |---|---|-- |---|
//   class 1  |-----  |-------|------ |-----  |
//   class 2  |-------------  |---------      |
//   class 3  |--------------------------     |
//
// The longest jobs go first. If the host knows that every job fits in the buffers, there are no lists, and this kernel
// is the whole sort.
#pragma once

#include "kiln/device/sums.cuh"
#include "lists.cuh"
#include "team_sort.cuh"

namespace segment_sort {

static_assert(threads == 32 * kMostTeams);

// Shorter parts than this move sooner through registers than by bulk copies.
constexpr int kShortestCopied = 128;

// What there is to do. It lives in shared memory.
struct Jobs {
  // One thread counts them. `sole_class` is the class of all segments, or -1 if they are listed.
  KILN_INLINE void count(const Lists& lists, Count segments, int sole_class) {
    const unsigned long long long_list = sole_class < 0 ? lists.counters->long_list : 0;
    long_segments = long_segments_in(long_list);
    unsigned jobs = long_tiles_in(long_list);
#pragma unroll
    for (int c = kClasses - 1; c >= 0; --c) {
      const unsigned count = sole_class < 0 ? lists.counters->medium[c] : c == sole_class ? segments : 0;
      // Where segments are too few to keep every block busy, they get larger teams than they need.
      int size = c;
#pragma unroll
      for (int smaller = c; smaller + 1 < kClasses; ++smaller) size += count <= gridDim.x * (kMostTeams / 2 >> smaller);
      medium[c] = count;
      team_class[c] = size;
      first[c] = jobs;
      jobs += (count + (kMostTeams >> size) - 1) >> (kClasses - 1 - size);
    }
    total = jobs;
  }

  unsigned long_segments;
  unsigned medium[kClasses];  // the segments of each class
  unsigned first[kClasses];   // the first job of each class; the long tiles come before them all
  int team_class[kClasses];   // of the teams that sort them
  unsigned total;
};

// What one team sorts.
struct Part {
  Destination to;  // Its records come from the same items of the input.
  int place;
  int length;
  int failed;  // whether a merge did
};

// A block's job. It lives in shared memory.
struct Job {
  // One warp plans it, with a lane for each part.
  KILN_INLINE void plan(unsigned job, const Jobs& jobs, const Lists& lists, const Segments& segments, bool listed) {
    Segment segment{};
    Count skipped = 0;  // the records of the segment before the part
    int length = 0;
    int size = kClasses - 1;
    int passes = 0;
    if (job < jobs.first[kClasses - 1]) {
      const LongTile tile = find_long_tile(lists, jobs.long_segments, job);
      passes = tile.passes;
      segment = tile.segment;
      skipped = Count(tile.index) * tile.tile_length;
      if (lane() == 0) {
        length = items_before(segment.length, skipped, tile.tile_length);
        lists.long_tiles.entries[job] = tile;
        if (tile.index == 0) atomicMax(&lists.counters->passes, passes);
      }
    } else {
      int c = 0;
      const Segment* entries = lists.medium[0].entries;
#pragma unroll
      for (int larger = 1; larger < kClasses; ++larger) {
        if (job < jobs.first[larger - 1]) c = larger, entries = lists.medium[larger].entries;
      }
      size = jobs.team_class[c];
      const unsigned entry = (job - jobs.first[c]) * (kMostTeams >> size) + lane();
      if (lane() < kMostTeams >> size && entry < jobs.medium[c]) segment = listed ? entries[entry] : segments[entry];
      length = segment.length;
    }

    // A part lies as far past a multiple of 16 bytes as it does in an aligned array, so that it moves by bulk copies.
    const Count position = segment.first + skipped;
    const int skew = length > 0 ? position & (granule - 1) : 0;
    const int places = (skew + length + granule - 1) & -granule;
    const int places_through = warp_inclusive_sum(places);
    check_room(places_through <= kShape.capacity);
    const Count stride = stride_of(segments.axis);
    if (lane() < kMostTeams) {
      parts[lane()] = {.to = {.position = position,
                              .item = first_item(segment.first, segments.axis) + skipped * stride,
                              .stride = stride},
                       .place = places_through - places + skew,
                       .length = length,
                       .failed = 0};
    }
    const int longest_part = warp_largest(length);
    if (lane() == 0) {
      team_class = size;
      longest = longest_part;
      later_passes = passes;
    }
  }

  Part parts[kMostTeams];
  int team_class;
  int longest;
  int later_passes;
};

// The block loads the parts of a job. Each warp takes a stretch of its team's. It needs a barrier before it, and ends
// with one.
KILN_INLINE void load_parts(Loads<threads>& loads, const Job& job, const Inputs& inputs, Count stride) {
  const Part& part = job.parts[warp() >> job.team_class];
  const int end = part.place + part.length;
  // The stretches meet at whole granules.
  const int stretch = ((part.length >> job.team_class) + 2 * granule) & -granule;
  const int planned = (part.place & -granule) + (warp() & ((1 << job.team_class) - 1)) * stretch;
  const int place = max(planned, part.place);
  if (const int count = min(planned + stretch, end) - place; count > 0) {
    const Count first = part.to.item + (place - part.place) * stride;
    const bool may_copy = job.longest >= kShortestCopied;
    inputs.keys.start(loads, TileBuffers::keys() + place, first, stride, count, may_copy);
    inputs.values.start(loads, TileBuffers::values() + place, first, stride, count, may_copy);
  }
  __syncthreads();  // Every warp must have started its copies before thread 0 waits for them.
  loads.finish();
}

// The block sorts the parts of a job, which it has loaded. It returns their buffer, and ends with a barrier.
KILN_INLINE int sort_parts(Job& job, const Inputs& inputs, const Less& less) {
  const int members = 32 << job.team_class;
  Part& part = job.parts[warp() >> job.team_class];
  Membership own{.place = part.place, .length = part.length, .member = int(threadIdx.x & (members - 1))};
  const int even_share = (job.longest + members - 1) >> (5 + job.team_class);
  const int share = job.longest <= constant::piece ? job.longest : max(even_share, kLeastShare) | 1;
  const Sorted sorted = sort_by_teams<TileBuffers, threads>(own, share, job.longest, less);

  // If the comparator made a merge fail, that part alone is loaded again, and stays unsorted.
  if (__syncthreads_or(sorted.saw_failure)) {
    if (sorted.saw_failure) atomicOr(&part.failed, 1);
    __syncthreads();
    own.place += sorted.buffer;
    if (part.failed) load_by_team<TileBuffers>(own, members, inputs, part.to.item, part.to.stride);
    __syncthreads();
  }
  return sorted.buffer;
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    sort_listed(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::op op, arg::values_in values_in,
                arg::values_out values_out, arg::segments segment_count, arg::begin begin, arg::end end, Axis axis,
                Lists lists, Workspace workspace, int sole_class) {
  __shared__ Jobs jobs;
  __shared__ Job job;
  Loads<threads> loads;
  admit_next_kernel();
  wait_for_previous_kernel();
  const Segments segments{begin, end, segment_count, n, axis};
  if (threadIdx.x == 0) {
    if (arg::n::on_device() || arg::segments::on_device()) segments.check_counts();
    jobs.count(lists, segments.count, sole_class);
  }
  __syncthreads();
  const Inputs inputs{{keys_in}, {values_in}};
  const Outputs outputs(keys_out, values_out, workspace.order);

  for_ticketed_tiles<Ticket::late>(CountedOnDevice{}, jobs.total, &lists.counters->sort_tickets, [&](unsigned number) {
    if (warp() == 0) job.plan(number, jobs, lists, segments, /*listed=*/sole_class < 0);
    finish_copies_out();  // The previous job has been on its way out until now.
    __syncthreads();
    load_parts(loads, job, inputs, stride_of(axis));
    const int buffer = sort_parts(job, inputs, Less{{op, workspace.stash}});
    const bool may_copy = job.longest >= kShortestCopied || job.later_passes > 0;
    const Arrays arrays = may_copy ? workspace.written(job.later_passes) : Arrays{};
#pragma unroll 1
    for (int p = 0; p < kMostTeams >> job.team_class; ++p) {
      const Part& part = job.parts[p];
      if (part.length > 0) outputs.write_tile(arrays, part.to, buffer + part.place, part.length);
    }
  });
  finish_copies_out();
}

}  // namespace segment_sort
