// A stable merge sort of several segments at once in shared memory, by a warp or by a block. Each segment has a team of
// neighbouring threads, and each member of a team has a share of its records.
//
// 1. A thread cuts its share into 1, 2, 4 or 8 pieces, and sorts each in registers.
// 2. It merges its own pieces in pairs, until its share is one run.
// 3. The members of a team merge their runs in pairs, until the segment is one run.
//
//                 member 0    member 1    member 2    m. 3      member 0    m. 1
//   step 1      |-----|-----|-----|-----|-----|-----|---|     |-----|-----|-----|-|
//   step 2      |-----------|-----------|-----------|---|     |-----------|-------|
//   step 3      |-----------------------|---------------|     |-------------------|
//               |---------------------------------------|     |-------------------|
//
// Each level moves all records to the other buffer. So the longest segment decides the number of levels, and the last
// ones only copy the shorter segments. kiln/device/merge.cuh describes records, buffers and places.
#pragma once

#include "columns.cuh"
#include "kiln/device/sort_tile.cuh"

namespace segment_sort {

// With shorter shares, the further levels cost more than they save.
constexpr int kLeastShare = constant::piece < 5 ? constant::piece : 5;

// A thread's team. A thread with no records to sort has a `member` past the last that has some.
struct Membership {
  int place;   // of the segment in the first buffer
  int length;  // of the segment
  int member;
};

// One thread sorts up to constant::piece records by insertion. It does nothing but swap neighbours, so it is stable,
// and loses no record whatever the comparator does.
template <class Buffers>
KILN_INLINE void sort_piece(int place, int count, const Less& less) {
  typename Buffers::Record records[constant::piece]{};
#pragma unroll
  for (int i = 0; i < constant::piece; ++i) {
    if (i == 0 || i < count) records[i] = Buffers::load(place + i);
  }
#pragma unroll
  for (int i = 1; i < constant::piece; ++i) {
    if (i >= count) break;
#pragma unroll
    for (int j = i; j > 0; --j) compare_and_swap(records[j - 1], records[j], less);
  }
#pragma unroll
  for (int i = 0; i < constant::piece; ++i) {
    if (i == 0 || i < count) Buffers::store(place + i, records[i]);
  }
}

struct Sorted {
  int buffer;        // Each segment now lies this many places after where it was.
  bool saw_failure;  // If that is true for any member of a team, the team's segment holds garbage.
};

// All `Threads` call it with the same `share` and the length of the `longest` segment. Their records must be there for
// all to see, and it ends with a barrier. An odd share spreads the members of a team over the banks.
template <class Buffers, int Threads>
KILN_INLINE Sorted sort_by_teams(const Membership& team, int share, int longest, const Less& less) {
  BlockMerge<Buffers, Threads, Less> merge(less);
  const int begin = team.member * share;
  const int mine = min(team.length - begin, share);
  const int place = team.place + begin;

  int piece = share;
  while (piece > constant::piece) piece = (piece + 1) / 2;
#pragma unroll 1
  for (int done = 0; done + 1 < mine; done += piece) sort_piece<Buffers>(place + done, min(piece, mine - done), less);
  merge.barrier();

  int from = 0;
#pragma unroll 1
  for (int run = piece; run < share; run *= 2) {
    const int to = Buffers::kCapacity - from;
#pragma unroll 1
    for (int done = 0; done < mine; done += 2 * run) {
      const int at = from + place;
      merge.merge_alone(at + done, at + min(done + run, mine), at + min(done + 2 * run, mine), to + place + done);
    }
    merge.barrier();  // A merge may load one record of a neighbour's.
    from = to;
  }

  // Each input of a level is made of the shares of `span` members.
#pragma unroll 1
  for (int span = 1; span * share < longest; span *= 2) {
    const int a = (team.member & -(2 * span)) * share;
    const int b = min(a + span * share, team.length);
    const int at = from + team.place;
    const int to = Buffers::kCapacity - from;
    merge.level({.a = at + a,
                 .a_end = at + b,
                 .b = at + b,
                 .b_end = at + min(a + 2 * span * share, team.length),
                 .rank = begin - a,
                 .count = mine,
                 .to = to + place});
    from = to;
  }
  return {.buffer = from, .saw_failure = merge.saw_failure()};
}

// A team of `members` threads loads its segment, whose items lie `stride` apart from index `first` on.
template <class Buffers, int LoadsInFlight = 1>
KILN_INLINE void load_by_team(const Membership& team, int members, const Inputs& inputs, Count first, Count stride) {
#pragma unroll 1
  for (int i = team.member; i < team.length; i += LoadsInFlight * members) {
    typename Buffers::Record held[LoadsInFlight];
#pragma unroll
    for (int k = 0; k < LoadsInFlight; ++k) {
      held[k] = inputs.read<Buffers>(first + min(i + k * members, team.length - 1) * stride);
    }
#pragma unroll
    for (int k = 0; k < LoadsInFlight; ++k) {
      if (k == 0 || i + k * members < team.length) Buffers::store(team.place + i + k * members, held[k]);
    }
  }
}

// The largest `value` of the warp's lanes.
KILN_INLINE int warp_largest(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kAllLanes, value);
#else
  return from_lane(warp_fold(value, 32, [](int a, int b) { return max(a, b); }), 0);
#endif
}

}  // namespace segment_sort
