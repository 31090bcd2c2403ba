// A block's stable merge sort of a tile of records in shared memory. merge.cuh describes records, buffers and places.
//
// 1. Each thread takes `per_thread` consecutive records, and sorts each half of them by itself.
// 2. Each level of merging then doubles the length of the sorted runs, and moves them to the other buffer.
//
//                  thread 0    thread 1    thread 2    thread 3
//   step 1       |-----|-----|-----|-----|-----|-----|-----|-----|
//   first level  |-----------|-----------|-----------|-----------|
//   second       |-----------------------|-----------------------|
//   third        |-----------------------------------------------|
//
// merge.cuh says why this is not cub::BlockMergeSort.
#pragma once

#include "kiln/device/merge.cuh"

namespace kiln {

// Swaps two neighbouring records if they are out of order. Sorts that do nothing else are stable.
template <class Record, class Less>
KILN_INLINE void compare_and_swap(Record& a, Record& b, const Less& less) {
  const bool swap = less(b.key, a.key);
  const Record lower = pick(swap, b, a);
  b = pick(swap, a, b);
  a = lower;
}

// One thread sorts the `count` records from place `begin` on by odd-even transposition. `count` is `Most` or one less.
template <class Buffers, int Most, class Less>
KILN_INLINE void sort_in_registers(int begin, int count, const Less& less) {
  typename Buffers::Record records[Most]{};
  const auto exists = [&](int i) { return i + 1 < Most || count == Most; };
#pragma unroll
  for (int i = 0; i < Most; ++i) {
    if (exists(i)) records[i] = Buffers::load(begin + i);
  }
  const auto order_pairs = [&](int first) {
#pragma unroll
    for (int i = first; i + 1 < Most; i += 2) {
      if (exists(i + 1)) compare_and_swap(records[i], records[i + 1], less);
    }
  };
#pragma unroll 1
  for (int round = 0; round < count; round += 2) {
    order_pairs(0);
    order_pairs(1);
  }
#pragma unroll
  for (int i = 0; i < Most; ++i) {
    if (exists(i)) Buffers::store(begin + i, records[i]);
  }
}

// One thread sorts any number of records where they lie. It is a bubble sort, whose code is small and whose loads do
// not wait for its comparisons.
template <class Buffers, class Less>
KILN_INLINE void sort_in_shared(int begin, int count, const Less& less) {
#pragma unroll 1
  for (int end = begin + count; end > begin + 1; --end) {
    auto held = Buffers::load(begin);
    auto next = Buffers::load(begin + 1);
#pragma unroll 1
    for (int i = begin + 1; i < end; ++i) {
      const auto after = Buffers::load(min(i + 1, end - 1));
      compare_and_swap(held, next, less);
      Buffers::store(i - 1, held);
      held = next;
      next = after;
    }
    Buffers::store(end - 1, held);
  }
}

// Sorts the `count` records at the start of the first buffer, which must be there for all threads to see. It returns
// the place of the result, or kMergeFailed, and then the buffers hold garbage. All `Threads` of the block call it, and
// it ends with a barrier.
//
// `per_thread` is odd, which spreads the threads over the banks, and `count` is at most `Threads * per_thread`. The
// sort is fastest where `per_thread` is `MostPerThread`, since threads then sort their own records in registers.
template <class Buffers, int Threads, int MostPerThread, class Less>
KILN_INLINE int sort_tile(int count, int per_thread, const Less& less) {
  static_assert(MostPerThread % 2 == 1 && Threads * MostPerThread <= Buffers::kCapacity);
  constexpr int kLongerHalf = MostPerThread / 2 + 1;
  // A thread sorts up to this many records whole, which saves a level.
  constexpr int kMostUnsplit = kLongerHalf < 7 ? kLongerHalf : 7;

  const int begin = threadIdx.x * per_thread;
  const int mine = min(count - begin, per_thread);
  const int first_run = per_thread <= kMostUnsplit ? per_thread : per_thread / 2 + 1;
#pragma unroll 1
  for (int done = 0; done < mine; done += first_run) {
    if (per_thread == MostPerThread && mine == per_thread) {
      sort_in_registers<Buffers, kLongerHalf>(begin + done, min(first_run, mine - done), less);
    } else {
      sort_in_shared<Buffers>(begin + done, min(first_run, mine - done), less);
    }
  }
  __syncthreads();

  BlockMerge<Buffers, Threads, Less> merge(less);
  int from = 0;
  // A team of threads does each merge of a level. A team of one merges its own two halves.
#pragma unroll 1
  for (int team = first_run < per_thread ? 1 : 2; team / 2 * per_thread < count; team *= 2) {
    const int a = min(int(threadIdx.x & -team) * per_thread, count);
    const int b = min(a + (team == 1 ? first_run : team / 2 * per_thread), count);
    const int to = Buffers::kCapacity - from;
    merge.level({.a = from + a,
                 .a_end = from + b,
                 .b = from + b,
                 .b_end = from + min(a + team * per_thread, count),
                 .rank = begin - a,
                 .count = mine,
                 .to = to + begin});
    from = to;
  }
  return merge.succeeded() ? from : kMergeFailed;
}

}  // namespace kiln
