// What the host code and the kernels share: where a segment lies, and the scratch for the segments that many blocks
// work on. top_k.cuh explains the terms.
#pragma once

namespace top {

using Count = long long;

// A segment is cut into sections of 2^30 keys, so that a key's position in its section fits in 32 bits. Nearly every
// segment is a single section.
using Position = int;
constexpr Count kSectionLength = 1 << 30;

// The block sizes of the kernels whose tuning does not depend on the keys.
constexpr int kWarpKernelThreads = 128;
constexpr int kSmallBlockThreads = 128;
constexpr int kFilterThreads = 256;
constexpr int kWriteThreads = 256;
constexpr int kDrawThreads = 256;

// Even the smallest block sorts this many records in a single step.
constexpr int kMostCounted = 64;

constexpr Count divide_up(Count a, Count b) { return (a + b - 1) / b; }

// Item i of a segment is item `first + i * stride` of the input, and its result j is item `out + j * stride` of each
// output.
struct Segment {
  Count first;
  Count length;
  Count out;
  Count stride;
};

// The sizes that describe the segments.
struct Geometry {
  Count k;
  Count length;  // of every segment, unless there are offsets
  Count stride;
  Count items;  // a bound on the offsets, or negative if the caller gave none
};

constexpr Position kNoThreshold = -1;

// Each section of a long segment has a list of survivors, whose room is some tiles of the pool. This describes one
// tile.
struct ListTile {
  Segment segment;
  int section;
  int sections;
  int number;          // among the tiles of its list
  int tiles;           // of each of the segment's lists, or 0 if no list uses this tile
  Position threshold;  // the position of the list's threshold
};

// The scratch for all lists. A segment's lists lie side by side:
//
//   tile      0   1   2   3   4   5   6   7   8   9
//           |   segment 5   |  segment 2, section 0 | section 1 ...
struct Pool {
  Count size;                // in tiles
  unsigned long long* used;  // the tiles that segments have asked for, which may be more than there are
  ListTile* tiles;
  int* survivors;    // At a list's first tile is the number of its survivors, including those that found no room.
  void* records[2];  // The second array is the other side of the merges, if there are any.
  bool merges;       // whether a list's tiles are sorted apart and then merged
  int windows;       // If not, this many blocks finish each list. block_select.cuh explains how they share it.
};

}  // namespace top
