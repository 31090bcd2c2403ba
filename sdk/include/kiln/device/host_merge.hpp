// For host variants: the stable merge of two sorted runs, on one thread.
//
// On unordered data, the branch of a textbook merge is mispredicted at every other step. These steps have no branch:
// the comparison only moves a cursor. But then each step waits for the one before it. So a merge works from both of its
// ends, and two merges go side by side, which makes four steps that the processor can overlap.
//
//   a     |-->      <--|
//   b     |-->        <--|
//   out   |---->              <----|
//
// With a comparator that is no strict weak order, the two ends may cross and take an item twice. The merge sees that,
// and then passes its items on unmerged, so none is ever lost.
#pragma once

#include "kiln/device/host_chunks.hpp"

namespace kiln::host {

template <class T>
KILN_INLINE void copy_items(const T* from, const T* end, T* to) {
  __builtin_memcpy((void*)to, from, (end - from) * sizeof(T));
}

// Where part `k` starts, if `count` items are cut into 2^depth parts whose lengths differ by one at most.
constexpr Count even_edge(Count count, int depth, Count k) { return count * k >> depth; }

// Writes from[first] and from[last] in their order. The two may be one item.
template <class T, class Less>
KILN_INLINE void order_two(const T* from, Count first, Count last, T& least, T& greatest, const Less& less) {
  const Count swap = (last - first) & mask_if(less(from[last], from[first]));
  least = from[first + swap];
  greatest = from[last - swap];
}

// The merge path: how many of the first `rank` items of the result come from `a`.
template <class T, class Less>
Count merge_path(const T* a, Count a_count, const T* b, Count b_count, Count rank, const Less& less) {
  Count low = larger(rank - b_count, 0);
  for (Count span = smaller(rank, a_count) - low; span > 0;) {
    const Count half = span / 2;
    const Count past = mask_if(!less(b[rank - 1 - low - half], a[low + half]));
    low += (half + 1) & past;
    span = half - (~span & past & 1);
  }
  return low;
}

// What is left of a merge of from[a, a_end) and from[b, b_end) into to[out, ...). Indices take fewer instructions to
// advance than pointers do.
struct Merge {
  // How many steps each end can take without looking at the cursors. It is negative if the ends have crossed.
  KILN_INLINE Count safe_steps() const { return smaller(a_end - a, b_end - b); }
  KILN_INLINE Count length() const { return a_end - a + b_end - b; }

  // Takes the least item that is left, and the greatest. Of equal items, those of the first run go first.
  template <class T, class Less>
  KILN_INLINE void step(const T* from, T& front, T& back, const Less& less) {
    const Count b_first = mask_if(less(from[b], from[a]));
    front = from[a + ((b - a) & b_first)];
    b -= b_first;
    a += 1 + b_first;
    const Count a_last = mask_if(less(from[b_end - 1], from[a_end - 1]));
    back = from[b_end + ((a_end - b_end) & a_last) - 1];
    a_end += a_last;
    b_end -= 1 + a_last;
  }

  Count a;
  Count a_end;
  Count b;
  Count b_end;
  Count out;
};

// Merges runs of `from` into `to`.
template <class T, class Less>
struct Merger {
  // Merges runs of any lengths, as two halves side by side.
  __attribute__((noinline, flatten)) void merge(const Merge& whole) const {
    // Nearly sorted input has long streaks from one run. They are looked for after each round of this many steps.
    constexpr Count kRound = 32;
    constexpr Count kFewestSteps = 8;
    const Merger self = *this;
    Merge x = whole;
    self.copy_streaks(x);
    const Count half = x.length() / 2;
    const Count from_a = merge_path(from + x.a, x.a_end - x.a, from + x.b, x.b_end - x.b, half, less);
    Merge y{x.a + from_a, x.a_end, x.b + (half - from_a), x.b_end, x.out + half};
    x.a_end = y.a;
    x.b_end = y.b;
    for (Count steps = 0; (steps = smaller(x.safe_steps(), y.safe_steps())) >= kFewestSteps;) {
      self.step_both(x, y, smaller(steps, kRound));
      self.copy_streaks(x);
      self.copy_streaks(y);
    }
    if (!finish(x) || !finish(y)) pass_unmerged(whole);
  }

  // Cuts the first `count` items into 2^depth even parts, and merges the two halves of each. No half is empty.
  __attribute__((noinline, flatten)) void merge_level(Count count, int depth) const {
    // Short runs of even lengths need no search, and no check on the way: each end takes half of the items.
    constexpr Count kLongestShortPart = 256;
    constexpr Count kShortestWorthChecking = 32;
    const Merger self = *this;
    const Count shortest = count >> depth;
    const auto part = [&](Count k) {
      const auto edge = [&](Count half) { return even_edge(count, depth + 1, 2 * k + half); };
      return Merge{edge(0), edge(1), edge(1), edge(2), edge(0)};
    };
    if (shortest > kLongestShortPart) {
      for (Count k = 0; k < Count{1} << depth; ++k) merge(part(k));
    } else if (depth == 0) {
      Merge x = part(0);
      self.step_one(x, count / 2);
      if (!self.take_middle(x)) copy_items(from, from + count, to);
    } else {
      for (Count k = 0; k < Count{1} << depth; k += 2) {
        Merge x = part(k);
        Merge y = part(k + 1);
        const Count first = x.a;
        const Count end = y.b_end;
        if (shortest < kShortestWorthChecking || !self.are_in_order(x) || !self.are_in_order(y)) {
          self.step_both(x, y, shortest / 2);
          if (self.take_middle(x) && self.take_middle(y)) continue;
        }
        copy_items(from + first, from + end, to + first);
      }
    }
  }

  // Completes a merge that has up to two items left. Returns false if its ends have crossed.
  KILN_INLINE bool take_middle(const Merge& m) const {
    if (m.safe_steps() < 0) return false;
    if (m.length() > 0) {
      const Count first = m.b + ((m.a - m.b) & mask_if(m.a < m.a_end));
      const Count last = m.a_end + ((m.b_end - m.a_end) & mask_if(m.b < m.b_end)) - 1;
      order_two(from, first, last, to[m.out], to[m.out + m.length() - 1], less);
    }
    return true;
  }

  KILN_INLINE void step_one(Merge& m, Count steps) const {
    T* const last = to + m.out + m.length() - 1;
    for (Count s = 0; s < steps; ++s) m.step(from, to[m.out + s], last[-s], less);
    m.out += steps;
  }

  KILN_INLINE bool are_in_order(const Merge& m) const { return !less(from[m.b], from[m.a_end - 1]); }

  KILN_INLINE void step_both(Merge& x, Merge& y, Count steps) const {
    T* const x_last = to + x.out + x.length() - 1;
    T* const y_last = to + y.out + y.length() - 1;
    for (Count s = 0; s < steps; ++s) {
      x.step(from, to[x.out + s], x_last[-s], less);
      y.step(from, to[y.out + s], y_last[-s], less);
    }
    x.out += steps;
    y.out += steps;
  }

  // Copies whole blocks from the front of either run, for as long as one precedes all that is left of the other.
  KILN_INLINE void copy_streaks(Merge& m) const {
    constexpr Count kBlock = 16;
    const auto take = [&](Count& run, Count count) {
      copy_items(from + run, from + run + count, to + m.out);
      run += count;
      m.out += count;
    };
    while (m.safe_steps() > 0) {
      if (m.a_end - m.a >= kBlock && !less(from[m.b], from[m.a + kBlock - 1])) {
        take(m.a, kBlock);
      } else if (m.b_end - m.b >= kBlock && less(from[m.b + kBlock - 1], from[m.a])) {
        take(m.b, kBlock);
      } else {
        return;
      }
    }
  }

  // Completes one merge. Returns false if its ends have crossed.
  __attribute__((noinline, flatten)) bool finish(Merge m) const {
    // When one run has so few items left, the merge is nearly done or a branch is easy to predict.
    constexpr Count kFewestSteps = 4;
    const Merger self = *this;
    for (Count steps = m.safe_steps(); steps >= kFewestSteps; steps = m.safe_steps()) {
      self.step_one(m, steps);
      self.copy_streaks(m);
    }
    if (m.safe_steps() < 0) return false;
    while (m.safe_steps() > 0) {
      if (self.less(self.from[m.b], self.from[m.a])) {
        self.to[m.out++] = self.from[m.b++];
      } else {
        self.to[m.out++] = self.from[m.a++];
      }
    }
    pass_unmerged(m);
    return true;
  }

  KILN_INLINE void pass_unmerged(const Merge& m) const {
    if (m.a < m.a_end) copy_items(from + m.a, from + m.a_end, to + m.out);
    if (m.b < m.b_end) copy_items(from + m.b, from + m.b_end, to + m.out + (m.a_end - m.a));
  }

  // Its functions work on a copy of it, which their stores cannot change.
  const T* from;
  T* to;
  Less less;
};

}  // namespace kiln::host
