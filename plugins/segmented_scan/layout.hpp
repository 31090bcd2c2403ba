// What the host code and the kernels of the segmented scans agree on. Both sides compile this file.
#pragma once

#include "kiln/device/layout.hpp"

namespace segment_scan {

using Count = long long;

// The marks of 32 positions. offsets.cuh explains them.
struct alignas(8) MarkWord {
  unsigned heads;
  unsigned toggles;
};

// Marks::open has a bit for each stretch of 2^kStretchShift positions.
constexpr int kStretchShift = 12;

// What the kernel mark_segments leaves in scratch for scan_rows.
struct Marks {
  MarkWord* words = nullptr;  // It is null if that kernel does not run. Each tile then reads all the offsets itself.
  unsigned* open = nullptr;   // whether the position just before a stretch lies in a segment
  // With an initial value for each segment, this has the segment's number at the position of its head.
  unsigned* owners = nullptr;
};

// A block of mark_segments has this many threads, and each of those takes this many segments.
constexpr int kMarkThreads = 256;
constexpr int kMarksPerThread = 4;

// How scan_small shares out the segments.
struct SmallPlan {
  int in_block;       // the segments of a block, which are at most as many as its warps
  int longest_short;  // the most items that a warp takes by itself
};

// A mailbox of the columns' look-back carries this many bytes of a row of totals.
constexpr int kMailBytes = 12;

// How scan_columns cuts an array of shape [outer, length, stride] into patches. columns.cuh explains the terms.
struct ColumnPlan {
  constexpr Count patches(Count outer) const { return (outer + slabs - 1) / slabs * down * across; }

  Count length;
  Count stride;

  // The extent of a full patch. It has several slabs only if it has all their rows and columns.
  int slabs;
  int rows;
  int width;
  unsigned down;    // the patches in a chain
  unsigned across;  // the chains in a slab
  int strip;        // the rows that one thread takes

  // The look-back along a chain.
  int fan_shift;      // A node of its tree has 2^fan_shift children.
  int node_bytes;     // what a node's totals take in shared memory
  int node_stride;    // the mailboxes from one node to the next
  Count chain_nodes;  // at all levels
};

}  // namespace segment_scan
