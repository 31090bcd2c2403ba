// The list of long segments, which fold_batches fills and fold_long searches.
//
// One 64-bit counter holds both the number of entries and the number of their chunks. So one atomic hands out an entry
// together with its chunks' numbers, and the list comes out sorted by `first_chunk`.
//
//   counter   | chunks: 40 bits | entries: 24 bits |
//   entries   | segment 7     | segment 2 | segment 90        |
//   chunks    | 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 | 10 | 11 |
//
// If either number exceeds its room in scratch, the list has overflowed, and fold_long does not use it.
#pragma once

#include "kiln/device/atomics.cuh"
#include "segments.cuh"

namespace segmented {

constexpr int kEntryBits = 24;
KILN_INLINE unsigned entries_in(unsigned long long counter) { return counter & ((1 << kEntryBits) - 1); }
KILN_INLINE Count chunks_in(unsigned long long counter) { return counter >> kEntryBits; }

// How a long segment is cut into chunks. Usually each has constant::chunk items. Where segments are few, it is cut into
// as many as `spread`, to give every block one, as long as each chunk still has a window for each warp. A segment that
// would have more than constant::most_chunks gets longer chunks instead.
struct Chunks {
  KILN_INLINE Chunks(Range whole, int spread) : range(whole) {
    const Count usual = ceil_div(range.length(), constant::chunk);
    const Count finest = ceil_div(range.length(), kWarps * constant::window);
    const Count wanted = min(max(usual, min(finest, Count(spread))), Count(constant::most_chunks));
    // A multiple of 16 items keeps every chunk aligned like the first.
    items = ceil_div(ceil_div(range.length(), wanted), 16) * 16;
    count = ceil_div(range.length(), items);
  }

  KILN_INLINE Range operator[](int chunk) const {
    return {range.begin + chunk * items, min(range.begin + (chunk + 1) * items, range.end)};
  }

  Range range;
  Count items;  // The items in each chunk but the last.
  int count;
};

// One thread adds a segment to the list.
KILN_INLINE void list_long(const LongList& list, Count segment, Range range, int spread) {
  // Once the list is full, nothing more is added, so the number of entries cannot carry into that of chunks.
  if (entries_in(load_relaxed(list.taken)) > list.most_entries) return;
  const unsigned long long before = atomicAdd(list.taken, Count(Chunks(range, spread).count) << kEntryBits | 1);
  const unsigned entry = entries_in(before);
  if (entry >= list.most_entries) return;
  list.entries[entry] = {
      .range = range, .segment = segment, .first_chunk = unsigned(chunks_in(before)), .chunks_done = 0};
}

// The entry that a chunk belongs to. The whole warp calls it. It is a search in which each step tests 32 splitters.
KILN_INLINE int find_entry(const LongList& list, int entries, unsigned chunk) {
  int found = 0;
  for (int candidates = entries; candidates > 1;) {
    const int step = (candidates + 31) / 32;
    const bool reached = lane() * step < candidates && list.entries[found + lane() * step].first_chunk <= chunk;
    const int skipped = (__popc(__ballot_sync(kAllLanes, reached)) - 1) * step;
    found += skipped;
    candidates = min(step, candidates - skipped);
  }
  return found;
}

}  // namespace segmented
