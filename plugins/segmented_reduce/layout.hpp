// What the host code and the kernels of segmented_reduce agree on.
#pragma once

namespace segmented {

constexpr int kWarps = 4;  // in a block that folds segments
constexpr int kColumnThreads = 256;
constexpr int kMostThin = 32;  // columns that a warp can share its lanes among

// A thread that has more than kLongColumn rows folds them in chains of kColumnChain, which keeps five digits of a
// float. No thread has so many in an input of up to 1 GiB on an H100.
constexpr long long kLongColumn = 1024;
constexpr long long kColumnChain = 512;

// Floats are accumulated in 4 bytes or more.
constexpr bool may_hold_floats(long long item_size) { return item_size >= 4; }

struct Range {
  constexpr long long length() const { return end > begin ? end - begin : 0; }

  long long begin;
  long long end;
};

// How the first kernel shares out the segments.
struct Batches {
  int segments;  // in a batch: at most 32
  int rounds;
  long long longest;  // a segment with more items than this is left to the second kernel
  bool shared;        // whether a batch goes to a whole block, and not to a warp
};

// A segment that is too long for the first kernel, which is therefore cut into chunks.
struct LongSegment {
  Range range;
  long long segment;
  unsigned first_chunk;  // among those of all the listed segments
  unsigned chunks_done;
};

// The long segments of one launch. One atomic hands out a place in the list and a range of chunks together, so the list
// is sorted by `first_chunk`. If either runs out, the list is not used.
struct LongList {
  static constexpr int kEntryBits = 24;
  static constexpr unsigned entries_in(unsigned long long taken) { return taken & ((1 << kEntryBits) - 1); }

  unsigned long long* taken;  // chunks << kEntryBits | entries, and then the second kernel's count of tickets
  LongSegment* entries;
  void* chunk_totals;
  unsigned most_entries;
  unsigned most_chunks;
  int spread;  // few segments are each cut into this many chunks, if that leaves a window for every warp
};

// One pass down the columns of [outer, length, stride], which leaves [outer, parts, stride].
struct ColumnPass {
  constexpr long long across() const { return (stride + width - 1) / width; }  // threads in a row
  // Among all the input's rows, those that make this row of the output.
  constexpr Range rows_of(long long line) const {
    const long long top = line / parts * length, first = line % parts * rows;
    return {top + first, top + (first + rows < length ? first + rows : length)};
  }

  long long outer;
  long long length;
  long long stride;
  long long parts;
  long long rows;  // in each part but the last
  int width;       // columns for each thread: 1, or a pack
};

}  // namespace segmented
