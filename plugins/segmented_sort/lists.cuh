// The lists of medium and of long segments, which sort_short fills and later kernels read.
//
// One 64-bit counter holds both the number of long segments and the number of their tiles. So one atomic hands out an
// entry together with its tiles' numbers, and the list comes out sorted by `first_tile`.
//
// The lists have room for all the segments that fit in `n` items, so only segments that overlap can overfill one.
#pragma once

#include "columns.cuh"

namespace segment_sort {

KILN_INLINE unsigned long_segments_in(unsigned long long counter) { return counter; }
KILN_INLINE unsigned long_tiles_in(unsigned long long counter) { return counter >> 32; }

KILN_INLINE void check_room(bool has_room) {
  if (arg::begin::present) KILN_CHECK(has_room, "the segments overlap");
}

// The smallest class of team that can sort a medium segment.
KILN_INLINE int class_for(int length) {
  int team_class = 0;
#pragma unroll
  for (int c = 0; c + 1 < kClasses; ++c) team_class += length > longest_for_team(kShape, c);
  return team_class;
}

// These two return whether the list had room.
KILN_INLINE bool list_medium(const Lists& lists, Segment segment) {
  const int team_class = class_for(segment.length);
  const unsigned entry = atomicAdd(&lists.counters->medium[team_class], 1);
  // With a variable index, the compiler would copy the kernel's parameter to local memory.
  List<Segment> list = lists.medium[0];
#pragma unroll
  for (int c = 1; c < kClasses; ++c) list = pick(c == team_class, lists.medium[c], list);
  if (entry >= list.room) return false;
  global_column<Segment>(list.entries)[entry] = segment;
  return true;
}

KILN_INLINE bool list_long(const Lists& lists, Segment segment) {
  const Count tiles = ceil_div(segment.length, lists.longest_tile);
  const unsigned long long before = atomicAdd(&lists.counters->long_list, tiles << 32 | 1);
  if (long_segments_in(before) >= lists.long_segments.room || long_tiles_in(before) + tiles > lists.long_tiles.room) {
    return false;
  }
  lists.long_segments.entries[long_segments_in(before)] = {.segment = segment, .first_tile = long_tiles_in(before)};
  return true;
}

// The listed segment that a tile belongs to. The whole warp calls it. Each step of the search tests 32 entries.
KILN_INLINE LongSegment find_long_segment(const Lists& lists, unsigned long_segments, unsigned tile) {
  const LongSegment* found = lists.long_segments.entries;
  for (unsigned candidates = long_segments; candidates > 1;) {
    const unsigned step = (candidates + 31) / 32;
    const bool reached = lane() * step < candidates && found[lane() * step].first_tile <= tile;
    const unsigned skipped = (__popc(__ballot_sync(kAllLanes, reached)) - 1) * step;
    found += skipped;
    candidates = min(step, candidates - skipped);
  }
  return *found;
}

// Describes tile number `tile`, which belongs to `owner`.
KILN_INLINE LongTile describe_tile(const Lists& lists, const LongSegment& owner, unsigned tile) {
  const Segment segment = owner.segment;
  const Count tiles = ceil_div(segment.length, lists.longest_tile);
  return {.segment = segment,
          .index = tile - owner.first_tile,
          .tiles = unsigned(tiles),
          .tile_length = int(ceil_div(segment.length, tiles)),
          .passes = passes_for(tiles, kShape.most_ways),
          .crossed = 0};
}

// for_ticketed_tiles() asks its first argument whether the number of tiles is known only on the device, and only then
// lets a block loop over several. That is always so for the lists, whatever the call's own counts are.
struct CountedOnDevice {
  static constexpr bool on_device() { return true; }
};

}  // namespace segment_sort
