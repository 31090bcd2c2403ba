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
// The longest jobs go first. Where the host knows the class of all the segments, there are no lists, and the jobs
// follow from the segments' numbers. If that also leaves a block for each segment, short ones are sorted by counting.
#pragma once

#include "kiln/device/sums.cuh"
#include "lists.cuh"
#include "sort_by_counting.cuh"
#include "team_sort.cuh"

namespace segment_sort {

static_assert(threads == 32 * kMostTeams);

// What there is to do. It lives in shared memory.
struct Jobs {
  // One thread counts them. `sole_class` is the class of all segments, or kListed, or kAllLong.
  KILN_INLINE void count(const Lists& lists, const Segments& segments, int sole_class) {
    const unsigned long long long_list = sole_class == kListed ? lists.counters->long_list : 0;
    long_segments = long_segments_in(long_list);
    unsigned jobs = long_tiles_in(long_list);
    if (!arg::begin::present && sole_class == kAllLong) {
      tiles_each = ceil_div(segments.axis.length, lists.longest_tile);
      jobs = segments.count * tiles_each;
      // The passes learn their work from the counters, as they do for listed segments.
      if (blockIdx.x == 0) {
        lists.counters->long_list = Count(jobs) << 32;
        lists.counters->passes = passes_for(tiles_each, kShape.most_ways);
      }
    }
#pragma unroll
    for (int c = kClasses - 1; c >= 0; --c) {
      const unsigned count = sole_class == kListed ? lists.counters->medium[c] : c == sole_class ? segments.count : 0;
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

  unsigned long_segments;     // on the list
  unsigned tiles_each;        // of long segments that are not listed
  unsigned medium[kClasses];  // the segments of each class
  unsigned first[kClasses];   // the first job of each class; the long tiles come before them all
  int team_class[kClasses];   // of the teams that sort them
  unsigned total;
};

// What one team sorts.
struct Part {
  Count first;  // the position of its first record, both in the input and in the array that it is written to
  int place;    // of that record in the first buffer
  int length;
  int failed;  // It is set if the comparator made one of the team's merges fail.
};

// A block's job, which is a part for each of its teams. It lives in shared memory.
struct Job {
  // One warp plans job number `job`. Lane p works out part p, and a lane with no part gives it a length of 0. A tile of
  // a long segment is the job's only part, and its description is left in `lists` for the passes.
  KILN_INLINE void plan(unsigned job, const Jobs& jobs, const Lists& lists, const Segments& segments, bool listed) {
    Segment segment{};
    Count skipped = 0;  // the records of the segment before the part
    int length = 0;
    int size = kClasses - 1;  // the class of the job's teams
    int passes = 0;
    if (job < jobs.first[kClasses - 1]) {
      // Long segments between offsets are always listed, and those of equal lengths never are.
      const LongSegment owner = arg::begin::present ? find_long_segment(lists, jobs.long_segments, job)
                                                    : LongSegment{.segment = segments[job / jobs.tiles_each],
                                                                  .first_tile = job - job % jobs.tiles_each};
      const LongTile tile = describe_tile(lists, owner, job);
      passes = tile.passes;
      segment = tile.segment;
      skipped = Count(tile.index) * tile.tile_length;
      if (lane() == 0) {
        length = items_before(segment.length, skipped, tile.tile_length);
        lists.long_tiles.entries[job] = tile;
        if (arg::begin::present && tile.index == 0) atomicMax(&lists.counters->passes, passes);
      }
    } else {
      int c = 0;  // the class of the job's segments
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
    if (lane() < kMostTeams) {
      parts[lane()] = {.first = position, .place = places_through - places + skew, .length = length, .failed = 0};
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
KILN_INLINE void load_parts(Loads<threads>& loads, const Job& job, const Inputs& inputs) {
  const Part& part = job.parts[warp() >> job.team_class];
  const int end = part.place + part.length;
  // The stretches meet at whole granules.
  const int stretch = ((part.length >> job.team_class) + 2 * granule) & -granule;
  const int planned = (part.place & -granule) + (warp() & ((1 << job.team_class) - 1)) * stretch;
  const int place = max(planned, part.place);
  if (const int count = min(planned + stretch, end) - place; count > 0) {
    const Count first = part.first + (place - part.place);
    inputs.keys.start(loads, TileBuffers::keys() + place, first, count);
    inputs.values.start(loads, TileBuffers::values() + place, first, count);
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
    if (part.failed) load_by_team<TileBuffers>(own, members, inputs, part.first, /*stride=*/1);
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
  admit_next_kernel();
  wait_for_previous_kernel();
  const Segments segments{begin, end, segment_count, n, axis};
  if (arg::n::on_device() || arg::segments::on_device()) segments.check_counts();
  const Inputs inputs{{keys_in, workspace.transposed.keys}, {values_in, workspace.transposed.values}};
  const Outputs outputs(keys_out, values_out, workspace.order);
  const Less less{{op, workspace.stash}};
  const bool listed = arg::begin::present && sole_class == kListed;

  if (!listed && sole_class != kAllLong && segments.count <= gridDim.x && stride_of(axis) == 1) {
    if (blockIdx.x >= segments.count) return;
    const Segment segment = segments[blockIdx.x];
    if (segment.length <= kLongestCounted) return sort_by_counting(segment, inputs, outputs, less);
  }

  if (threadIdx.x == 0) jobs.count(lists, segments, sole_class);
  Loads<threads> loads;
  __syncthreads();

  for_ticketed_tiles<Ticket::late>(CountedOnDevice{}, jobs.total, &lists.counters->sort_tickets, [&](unsigned number) {
    if (warp() == 0) job.plan(number, jobs, lists, segments, listed);
    finish_copies_out();  // The previous job has been on its way out until now.
    __syncthreads();
    load_parts(loads, job, inputs);
    const int buffer = sort_parts(job, inputs, less);
    const Arrays arrays = workspace.written(job.later_passes);
#pragma unroll 1
    for (int p = 0; p < kMostTeams >> job.team_class; ++p) {
      const Part& part = job.parts[p];
      if (part.length > 0) outputs.write_tile(arrays, part.first, buffer + part.place, part.length);
    }
  });
  finish_copies_out();
}

}  // namespace segment_sort
