// Reads the offsets once, and sets the bits of the three bitmaps in scratch that offsets.cuh explains.
//
// Where segments are short, this kernel reads about as many bytes as the scan does, and can afford only a few dozen
// instructions for each. But most such segments are *plain*: the next one begins where they end, they stay within a
// stretch, and so they need only the bit of their head. A block gathers those bits in a window of the bitmap in shared
// memory, and then sets whole words. Any other segment sets its bits in global memory by itself.
#pragma once

#include "kiln/device/grid.cuh"
#include "positions.hpp"

namespace segment_scan {

using namespace kiln;

// Toggles the bit of a position, unless that lies outside the `n` items.
KILN_INLINE void toggle(const Marks& marks, Count position, Count n) {
  if (position >= 0 && position < n) atomicXor(&marks.words[position >> 5].toggles, 1U << (position & 31));
}

// Sets the bits of the stretches from `first` to `last`, both included.
KILN_INLINE void mark_open(const Marks& marks, unsigned first, unsigned last) {
  unsigned bits = ~0U << first % 32;
#pragma unroll 1
  for (unsigned w = first / 32; w < last / 32; ++w, bits = ~0U) atomicOr(marks.open + w, bits);
  atomicOr(marks.open + last / 32, bits & ~0U >> (31 - last % 32));
}

// Marks any segment. It toggles its own end and the begin of the next segment, and those usually cancel. After the last
// segment, the next one is segment 0.
KILN_INLINE void mark_segment(const Marks& marks, const Positions& positions, Count segment, Offsets own,
                              Count next_begin) {
  // An empty segment whose offsets differ must take its toggles back, so it toggles its begin in place of its end.
  const bool filled = positions.filled(own);
  const Count toggled = filled ? own.end : own.begin;
  if (toggled != next_begin) {
    toggle(marks, positions.after(toggled), positions.n);
    toggle(marks, positions.after(next_begin), positions.n);
  }
  if (!filled) return;

  const Count head = positions.head(own);
  atomicOr(&marks.words[head >> 5].heads, 1U << (head & 31));
  if (arg::inits::present) marks.owners[head] = segment;
  const unsigned head_stretch = head >> kStretchShift;
  const unsigned past_stretch = positions.past(own) >> kStretchShift;
  if (head_stretch != past_stretch) mark_open(marks, head_stretch + 1, past_stretch);
}

// Some words of the bitmap of heads, in shared memory.
struct Window {
  // It holds all the heads of a block whose segments have up to 64 items on average.
  static constexpr int kMostWords = 2 * kMarkThreads * kMarksPerThread;

  // A distance that stands for no head. It names a spare word for each lane, which is cheaper than a branch.
  static KILN_INLINE unsigned no_head() { return 32 * (kMostWords + lane()); }

  // It covers what it can of the positions between two offsets, which may have any values.
  KILN_INLINE Window(const Positions& positions, Offsets span) {
    span = {clamp<Count>(span.begin, 0, positions.n), clamp<Count>(span.end, 0, positions.n)};
    first = positions.head(span) & -32;
    words = clamp<Count>((positions.past(span) - first + 31) >> 5, 0, kMostWords);
  }

  // The whole block calls it. Each thread brings the distances of some heads from `first`, or no_head().
  KILN_INLINE void mark(const Marks& marks, const unsigned (&distances)[kMarksPerThread]) const {
    __shared__ unsigned bits[kMostWords + 32];
    __shared__ Pack<unsigned, kMarksPerThread> exchanged[kMarkThreads];
#pragma unroll 1
    for (int w = threadIdx.x; w < words; w += kMarkThreads) bits[w] = 0;

      // Atomics on one word take turns. So each thread gets neighbouring segments, and a warp's lanes are further
      // apart.
#pragma unroll
    for (int k = 0; k < kMarksPerThread; ++k) {
      reinterpret_cast<unsigned*>(exchanged)[threadIdx.x + k * kMarkThreads] = distances[k];
    }
    __syncthreads();
    const Pack<unsigned, kMarksPerThread> own = exchanged[threadIdx.x];
#pragma unroll
    for (const unsigned distance : own.items) {
      atomicOr(bits + distance / 32, 1U << distance % 32);
    }
    __syncthreads();
#pragma unroll 1
    for (int w = threadIdx.x; w < words; w += kMarkThreads) {
      if (bits[w] != 0) atomicOr(&marks.words[(first >> 5) + w].heads, bits[w]);
    }
  }

  Count first;  // position
  int words;
};

// The bound of 4 blocks leaves each thread the registers to have all its loads in flight.
extern "C" __global__ void __launch_bounds__(kMarkThreads, 4)
    mark_segments(arg::n n, arg::segments segments, arg::begin begin, arg::end end, arg::reverse reverse, Marks marks) {
  using Unsigned = unsigned long long;
  constexpr int kBlockSegments = kMarkThreads * kMarksPerThread;
  admit_next_kernel();
  const Positions positions{n, bool(reverse)};
  const Count count = segments;
  for_own_tiles(segments, (count + kBlockSegments - 1) / kBlockSegments, [&](Count block) {
    const Count first = block * kBlockSegments;
    const int in_block = items_before(count, first, kBlockSegments);
    // The last block treats none of its segments as plain, which spares the others all tests for the arrays' end.
    const bool inner = first + kBlockSegments < count;
    unsigned others = 0;  // a bit for each of this thread's segments that is not plain
    const Count own_first = first + threadIdx.x;

    if (inner) {
      Offsets offsets[kMarksPerThread];
      Count next_begins[kMarksPerThread];
#pragma unroll
      for (int k = 0; k < kMarksPerThread; ++k) {
        offsets[k] = {begin[own_first + k * kMarkThreads], end[own_first + k * kMarkThreads]};
        next_begins[k] = begin[own_first + k * kMarkThreads + 1];
      }
      const Window window(positions, {begin[first], end[first + kBlockSegments - 1]});
      unsigned distances[kMarksPerThread];
#pragma unroll
      for (int k = 0; k < kMarksPerThread; ++k) {
        const Offsets own = offsets[k];
        const Unsigned head = positions.head(own);
        const Unsigned past = positions.past(own);
        const Unsigned distance = head - window.first;
        const bool plain = (own.end == next_begins[k]) & (head <= past) & (past <= positions.n) &
                           ((head ^ past) >> kStretchShift == 0) & (distance < 32 * window.words);
        const bool has_head = plain && unsigned(head) != unsigned(past);
        if (!plain) others |= 1U << k;
        distances[k] = has_head ? distance : Window::no_head();
        if (arg::inits::present && has_head) marks.owners[head] = own_first + k * kMarkThreads;
      }
      window.mark(marks, distances);
    } else {
      others = (1U << (in_block - int(threadIdx.x) + kMarkThreads - 1) / kMarkThreads) - 1;
    }

#pragma unroll 1
    for (; others != 0; others &= others - 1) {
      const Count s = own_first + (__ffs(others) - 1) * kMarkThreads;
      mark_segment(marks, positions, s, {begin[s], end[s]}, begin[s + 1 < count ? s + 1 : 0]);
    }
  });
}

}  // namespace segment_scan
