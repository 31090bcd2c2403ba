// What the host code and the kernels of segmented_reduce agree on.
#pragma once

namespace segmented {

// This file is also compiled at run time, where the standard library is missing or slow to parse.
using Count = long long;
constexpr Count smaller(Count a, Count b) { return a < b ? a : b; }
constexpr Count larger(Count a, Count b) { return a < b ? b : a; }
constexpr Count ceil_div(Count a, Count b) { return (a + b - 1) / b; }

// The warps in a block that uses windows. Blocks are small, because each lasts as long as its slowest warp.
constexpr int kWarps = 4;
constexpr int kThreads = 32 * kWarps;

constexpr bool is_heavy(Count item_size) { return item_size > 32; }

// Items [begin, end) of the input, or rows in the column kernels.
struct Range {
  constexpr Count length() const { return end > begin ? end - begin : 0; }

  Count begin;
  Count end;
};

// A segment that fold_batches has left to fold_long.
struct LongSegment {
  Range range;
  Count segment;
  unsigned first_chunk;  // The chunks of all the listed segments are numbered in one sequence.
  unsigned chunks_done;
};

// The long segments of one launch, in scratch. long_list.cuh explains how it is filled and searched.
struct LongList {
  unsigned long long* taken;  // Two counters that start at 0: of what is listed, and of fold_long's tickets.
  LongSegment* entries;
  void* chunk_totals;
  unsigned most_entries;
  unsigned most_chunks;
};

}  // namespace segmented
