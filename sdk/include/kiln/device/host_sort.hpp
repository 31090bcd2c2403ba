// For host variants: a stable merge sort on every thread.
//
// 1. Each thread loads chunks of records, and sorts each in its cache. That makes the first runs.
// 2. Each pass merges neighbouring runs in pairs, from one array to another. It first finds the cuts that divide each
//    merge into pieces of one chunk, so that even the last merge keeps every thread busy.
// 3. The threads store the sorted records. Until then nothing is written, so a fault leaves the output as it was.
#pragma once

#include "kiln/device/host_map.hpp"
#include "kiln/device/host_merge.hpp"
#include "kiln/jit/host_array.hpp"

namespace kiln::host {

// Merging a record takes about as long as moving this many bytes.
template <class T>
constexpr Count kBytesLikeMerge = 2 * sizeof(T) + 32;

// The number of times that `count` records are halved until each stands alone.
constexpr int merge_levels(Count count) { return count > 1 ? 64 - __builtin_clzll(count - 1) : 0; }

// Sorts the `count` records in `items`, with as many in `spare`, and returns where they then are. That is `spare` if
// the number of levels is odd. The runs of a level have even lengths, so that no count leaves a ragged end.
template <class T, class Less>
T* sort_by_levels(T* items, T* spare, Count count, const Less& less) {
  if (count < 2) return items;
  int depth = merge_levels(count) - 1;
  for (Count k = 0; k < Count{1} << depth; ++k) {
    const Count first = even_edge(count, depth, k);
    const Count last = even_edge(count, depth, k + 1) - 1;
    order_two(items, first, last, spare[first], spare[last], less);
  }
  T* from = spare;
  T* to = items;
  while (depth-- > 0) {
    Merger<T, Less>{from, to, less}.merge_level(count, depth);
    T* const merged = to;
    to = from;
    from = merged;
  }
  return from;
}

// Step 2, for runs of `width` records. cuts[c] becomes the number of records before chunk c of the result that come
// from the first run of its pair.
template <class T, class Less>
void merge_pass(const T* from, T* to, Chunks chunks, Count width, Count* cuts, const Less& less) {
  struct Pair {
    Count first;
    Count a_count;
    Count b_count;
  };
  const auto pair_of = [=](Count i) {
    const Count first = i & -(2 * width);
    const Count a_count = smaller(width, chunks.n - first);
    return Pair{first, a_count, smaller(width, chunks.n - first - a_count)};
  };
  constexpr Count kCutsInChunk = 32;
  constexpr Count kBytesLikeSearch = 16 << 10;  // A search misses the cache at most steps.
  for_chunks({chunks.count(), kCutsInChunk}, chunks.count() * kBytesLikeSearch, [=](const Range& range) {
    for (Count c = range.first; c < range.end; ++c) {
      const auto [first, a_count, b_count] = pair_of(c * chunks.size);
      cuts[c] = merge_path(from + first, a_count, from + first + a_count, b_count, c * chunks.size - first, less);
    }
  });
  // If the comparator is no strict weak order, cuts may cross. Every piece must still have exactly one chunk's records.
  for (Count c = 1; c < chunks.count(); ++c) {
    if (c * chunks.size % (2 * width) != 0) cuts[c] = smaller(larger(cuts[c], cuts[c - 1]), cuts[c - 1] + chunks.size);
  }
  for_chunks(chunks, chunks.n * kBytesLikeMerge<T>, [=](const Range& range) {
    const Merger<T, Less> merger{from, to, less};
    for (Count c = range.first_chunk; c < range.end_chunk; ++c) {
      const auto [first, a_count, b_count] = pair_of(c * chunks.size);
      const Count rank = c * chunks.size - first;
      const Count end_rank = smaller(rank + chunks.size, a_count + b_count);
      const Count end_cut = end_rank == a_count + b_count ? a_count : cuts[c + 1];
      const Count middle = first + a_count;
      const Merge piece{first + cuts[c], first + end_cut, middle + rank - cuts[c], middle + end_rank - end_cut,
                        first + rank};
      // In nearly sorted input, most pieces come from one run alone.
      if (piece.safe_steps() == 0 && should_stream(Span<T>{to}, chunks.n)) {
        const T* const source = from + (piece.a < piece.a_end ? piece.a : piece.b);
        fill(Span<T>{to + piece.out}, 0, piece.length(), /*stream=*/true, [=](Count i) { return source[i]; });
      } else {
        merger.merge(piece);
      }
    }
  });
}

// Sorts `n` records of type T. `load(i)` gives record i, and `store(i, record)` takes the one that belongs at i.
template <class T, class Load, class Store, class Less>
void sort(Count n, const Load& load, const Store& store, const Less& less) {
  const Chunks chunks = Chunks::of(n, sizeof(T), /*least=*/512);
  // As one block, the two arrays are likelier to be kept by the allocator for the next call.
  const HostArray<T> arrays(n > chunks.size ? 2 * n : n);
  const HostArray<Count> cuts(chunks.count());

  T* sorted = arrays.data();
  for_chunks(chunks, n * merge_levels(smaller(n, chunks.size)) * kBytesLikeMerge<T>, [=](const Range& range) {
    for (Count first = range.first; first < range.end; first += chunks.size) {
      const Count count = smaller(chunks.size, n - first);
      const int levels = merge_levels(count);
      T* const buffer = static_cast<T*>(range.buffer);
      T* const items = levels % 2 == 0 ? sorted + first : buffer;
      each_of(0, count, [&](Count k) { items[k] = load(first + k); });
      Count in_order = 1;
      while (in_order < count && !less(items[in_order], items[in_order - 1])) ++in_order;
      if (in_order == count) {
        if (items == buffer) copy_items(items, items + count, sorted + first);
        continue;
      }
      sort_by_levels(items, levels % 2 == 0 ? buffer : sorted + first, count, less);
    }
  });
  for (Count width = chunks.size; width < n; width *= 2) {
    // A pass is left out if each pair of runs is in order already.
    Count second = width;
    while (second < n && !less(sorted[second], sorted[second - 1])) second += 2 * width;
    if (second >= n) continue;
    T* const other = sorted == arrays.data() ? sorted + n : arrays.data();
    merge_pass(sorted, other, chunks, width, cuts.data(), less);
    sorted = other;
  }
  for_each_index(n, 2 * sizeof(T), [=](Count i) { store(i, sorted[i]); });
}

}  // namespace kiln::host
