// What the host code and the kernels of segmented_sort agree on. segmented_sort.cuh explains the terms.
#pragma once

#include "kiln/device/merge_pass.hpp"

namespace segment_sort {

using namespace kiln::merging;
using kiln::Count;

constexpr Count ceil_div(Count a, Count b) { return (a + b - 1) / b; }

// The levels of a binary tree with this many leaves.
constexpr int levels_for(Count leaves) {
  int levels = 0;
  while (Count{1} << levels < leaves) ++levels;
  return levels;
}

// The passes that merge this many runs into one. `most_ways` is a power of two.
constexpr int passes_for(Count runs, int most_ways) {
  return static_cast<int>(ceil_div(levels_for(runs), levels_for(most_ways)));
}

constexpr int kShortThreads = 128;    // in a block of sort_short
constexpr int kCutThreads = 512;      // in a block of cut_long
constexpr int kMostPasses = 32;       // Tiles are numbered in 32 bits, and each pass at least halves the runs.
constexpr int kLongestCounted = 128;  // Merging is quicker than sort_by_counting() for longer segments.
// A block of sort_listed has eight warps. A team of class c has 2^c of them, and as many eighths of the buffers.
constexpr int kClasses = 4;
constexpr int kMostTeams = 1 << (kClasses - 1);
// sort_listed is told the class of all the segments, or else one of these.
constexpr int kListed = -1;         // sort_short has put them on lists.
constexpr int kAllLong = kClasses;  // They are long, and have equal lengths.

// The longest segment of a class. In the buffers, a segment is padded to whole granules at either end.
constexpr int longest_for_team(TileShape shape, int team_class) {
  return (shape.capacity / kMostTeams << team_class) / shape.granule * shape.granule - shape.granule;
}

// The places of a buffer that belong to one warp of sort_short. Beside the records, there is room for a gap after each
// segment, and for the record that a merge may load beyond either end.
constexpr int warp_places(int longest_short) { return longest_short + 32 + 2; }

// A segment's `first` is a position. That is the index of its first item, unless the segments are columns. Those get
// the positions that they would have if they lay end to end, as they do in scratch.
struct Segment {
  Count first;
  Count length;
};

// How segments lie if they have no offsets.
struct Axis {
  Count length;
  Count stride;  // 1 unless the segments are columns
};

struct LongSegment {
  Segment segment;
  unsigned first_tile;  // Tiles are numbered across all long segments, in the order of their list.
};

// A tile of a long segment. It has the same planned positions in the first sort and in every pass.
struct LongTile {
  Segment segment;
  unsigned index;  // among the segment's tiles
  unsigned tiles;
  int tile_length;  // of all but the last
  int passes;
  // Each pass of a segment needs a flag, Pass::crossed. A segment has more tiles than passes, so pass p borrows this
  // field of the segment's tile p.
  int crossed;
};

// They start at 0, unless nothing is listed and no block takes a ticket.
struct Counters {
  unsigned long long long_list;  // The low half counts the long segments, and the high half their tiles.
  unsigned medium[kClasses];     // the segments on each class's list
  int passes;                    // that the longest segment needs
  unsigned sort_tickets;
  unsigned merge_tickets[kMostPasses];
};

template <class T>
struct List {
  T* entries;
  unsigned room;
};

// The lists on which sort_short puts the segments that it leaves to later kernels.
struct Lists {
  Counters* counters;
  List<Segment> medium[kClasses];
  List<LongSegment> long_segments;
  List<LongTile> long_tiles;
  int longest_medium;
  int longest_tile;  // of a long segment
};

// How the transpose kernel divides an array of shape [outer, length, stride] into patches. A patch has the same
// 2^length_bits items of each of 2^width_bits neighbouring segments.
struct Patches {
  // A patch has this many `records`. It is as wide as a warp, unless the stride is smaller.
  constexpr Patches(Axis axis, int records)
      : width_bits(levels_for(axis.stride < 32 ? axis.stride : 32)),
        length_bits(levels_for(records) - width_bits),
        across(static_cast<unsigned>(ceil_div(axis.stride, Count{1} << width_bits))),
        along(static_cast<unsigned>(ceil_div(axis.length, Count{1} << length_bits))) {}

  constexpr Count count(Count segments, Axis axis) const { return segments / axis.stride * along * across; }

  int width_bits;
  int length_bits;
  unsigned across;  // the patches that cover the stride
  unsigned along;   // the patches that cover the length
};

// A patch and its 32 places of padding lie in both buffers together.
constexpr int patch_capacity(int records) { return (records + 32) / 2; }

// The memory that the records pass through.
struct Workspace {
  // The arrays that a kernel writes if the segment has this many passes still to come.
  constexpr Arrays written(int later_passes) const {
    return {.keys = keys.written(later_passes), .values = values.written(later_passes)};
  }

  Stash stash;
  unsigned* order;    // With wide columns, the sorted indices are written here, and not to those columns' outputs.
  Arrays transposed;  // If these are not null, the sort reads them instead of the inputs, and leaves its result there.
  PingPong keys;
  PingPong values;
  Count* cuts;  // TileShape::most_ways for each long tile
};

// What a launch of move_wide does. move_wide.cuh explains the steps.
enum class WideStep { mark, stash_marked, stash_all, gather };

// How many neighbouring segments a warp of sort_short takes, if the GPU holds `warps` at once.
constexpr int segments_per_warp(Count segments, Count n, Count warps, int longest_short) {
  // With this many waves of warps, the GPU evens out what their segments differ in length.
  constexpr Count kWaves = 4;
  // Longer batches gain nothing, and would make one warp slow where the longer segments lie together.
  constexpr Count kMostRounds = 8;
  const auto within = [](Count value, Count low, Count high) {
    return value < low ? low : value > high ? high : value;
  };
  const Count in_round = within(longest_short / (n / (segments + 1) + 1), 1, 32);
  // Few segments are sorted soonest if each warp has part of a round, since more lanes then share a segment.
  if (segments < in_round * warps)
    return static_cast<int>(within(ceil_div(segments, warps), ceil_div(in_round, 4), 32));
  return static_cast<int>(in_round * within(segments / (in_round * warps * kWaves), 1, kMostRounds));
}

}  // namespace segment_sort
