// For host variants: folds on one thread, whose rounding error grows with the logarithm of their length.
//
// A running total of floats stops growing once the items fall below its last digit. So these use pairwise summation: a
// long range is halved until each part is a leaf, and the leaves' totals are combined in a tree. The grouping depends
// on the count alone, unless the operator commutes and the input has a strided view.
//
//   100 floats:   (items 0..31  op  items 32..63)  op  (items 64..95  op  items 96..99)
//
// The simplest leaf is a chain, which one running total takes. Each step of a chain waits for the one before it, so
// fold_tree() has wider leaves that the compiler can vectorise: fold_lanes(), fold_neighbours() and fold_quarters().
#pragma once

#include "kiln/device/host_prefetch.hpp"
#include "kiln/device/host_views.hpp"
#include "kiln/jit/convert.hpp"
#include "kiln/jit/host_array.hpp"
#include "kiln/jit/host_traits.hpp"

namespace kiln {

// Whether a fold is as accurate with one running total as with a tree.
template <class T, class Op = void>
constexpr bool kExact = jit::Integer<T> || same<T, bool> || host::kNeverRounds<Op>;

// The most items that one running total takes.
template <class T, class Op = void>
constexpr Count kLongestChain = kExact<T, Op> ? kEndless : 32;

// Adds the items [first, end) to `total`. It is for short ranges, which a vectorised loop would only slow down.
template <class In, class Op, class T>
KILN_INLINE T continue_chain(T total, const In& in, Count first, Count end, const Op& op) {
  for (Count i = first; i < end; ++i) {
    total = op(total, in[i]);
    // This keeps the compiler from vectorising. It would also keep it from turning a sum of constants into a product.
    if constexpr (!host::kUniform<In>) asm("");
  }
  return total;
}

// The fold of four items, `step` apart. Its two halves do not wait for each other.
template <class In, class Op>
KILN_INLINE auto fold_four(const In& in, Count first, Count step, const Op& op) {
  const auto a = in[first], b = in[first + step], c = in[first + 2 * step], d = in[first + 3 * step];
  return op(op(a, b), op(c, d));
}

template <class In, class Op, class T = typename In::Item>
KILN_INLINE T fold_chain(const In& in, Count first, Count count, const Op& op, Count step) {
  T total = in[first];
  Count i = 1;
  // The compiler vectorises a plain chain of integers by itself. A large item's operator has enough to do in each step.
  if constexpr (!kExact<T> && sizeof(T) <= 64) {
    for (; i + 4 <= count; i += 4) {
      if constexpr (sizeof(T) > 8) host::prefetch_ahead(in, first + i * step, 4);
      total = op(total, fold_four(in, first + i * step, step, op));
    }
  }
#pragma GCC unroll 2
  for (; i < count; ++i) total = op(total, in[first + i * step]);
  return total;
}

// A core reads four streams from memory faster than one. So a range of at least this many bytes, which is likely to
// come from there, is read by quarters.
constexpr Count kLongRangeBytes = 64 << 10;

// In each of four quarters, asks for what lies a little past the `count` items from `first` on.
template <class In>
KILN_INLINE void prefetch_quarters(const In& in, Count first, Count count, Count quarter) {
  constexpr Count kAheadBytes = 512;
  for (int q = 0; q < 4; ++q) host::prefetch_ahead(in, first + q * quarter, count, kAheadBytes);
}

// A loop with a prefetch in it is not vectorised, so fold_quarters() goes in blocks of this many items.
template <class T>
constexpr Count kQuarterBlock = 512 / sizeof(T);

// Folds the four quarters of a range of integers side by side, so that no step waits for the one just before it. A
// quarter is a multiple of kQuarterBlock.
template <class In, class Op, class T = typename In::Item>
KILN_INLINE T fold_quarters(const In& in, Count first, Count quarter, const Op& op) {
  // The totals start with a whole cache line each. The vectors of an aligned input then stay aligned.
  constexpr Count kLine = 64 / sizeof(T);
  const auto fold_line = [&](Count i) { return fold_chain(in, i, kLine, op, 1); };
  T a = fold_line(first), b = fold_line(first + quarter);
  T c = fold_line(first + 2 * quarter), d = fold_line(first + 3 * quarter);
  const auto add = [&](Count from, Count count) {
#pragma GCC unroll 1
    for (Count i = from; i < from + count; ++i) {
      a = op(a, in[i]);
      b = op(b, in[i + quarter]);
      c = op(c, in[i + 2 * quarter]);
      d = op(d, in[i + 3 * quarter]);
    }
  };
  constexpr Count kBlock = kQuarterBlock<T>;
  const bool is_long = 4 * quarter * sizeof(T) >= kLongRangeBytes;
  add(first + kLine, (is_long ? kBlock : quarter) - kLine);
#pragma GCC unroll 1
  for (Count block = first + kBlock; is_long && block < first + quarter; block += kBlock) {
    prefetch_quarters(in, block, kBlock, quarter);
    add(block, kBlock);
  }
  return op(op(a, b), op(c, d));
}

// As many running totals as four vectors of 32 bytes hold.
template <class T>
constexpr int kLanes = 128 / widest(sizeof(T));

// For an operator that commutes, on at least kLanes items. Total j takes the items j, j + kLanes, and so on. Unrolled
// in full before they are vectorised, these loops would stay scalar. Unrolled by four afterwards, they keep the totals
// in registers. Each total takes four items at once, which in a long range come from its quarters.
template <class In, class Op, class T = typename In::Item>
KILN_INLINE T fold_lanes(const In& in, Count first, Count count, const Op& op) {
  constexpr int kWidth = kLanes<T>;
  alignas(64) T totals[kWidth];
#pragma GCC unroll 4
  for (int j = 0; j < kWidth; ++j) totals[j] = in[first + j];
  const auto add_four_rows = [&](Count row, Count apart) {
#pragma GCC unroll 4
    for (int j = 0; j < kWidth; ++j) totals[j] = op(totals[j], fold_four(in, row + j, apart, op));
  };
  const Count quarter = (count - kWidth) / (4 * kWidth) * kWidth;
  Count i = first + kWidth + 4 * quarter;
  if (count * sizeof(T) >= kLongRangeBytes) {
    for (Count row = first + kWidth; row < first + kWidth + quarter; row += kWidth) {
      prefetch_quarters(in, row, kWidth, quarter);
      add_four_rows(row, quarter);
    }
  } else {
    host::prefetch_ahead(in, first, kWidth);
    for (Count row = first + kWidth; row < i; row += 4 * kWidth) {
      host::prefetch_ahead(in, row, 4 * kWidth);
      add_four_rows(row, kWidth);
    }
    host::prefetch_ahead(in, i, first + count - i);
  }
  for (; i + kWidth <= first + count; i += kWidth) {
#pragma GCC unroll 4
    for (int j = 0; j < kWidth; ++j) totals[j] = op(totals[j], in[i + j]);
  }
#pragma GCC unroll 1
  for (int j = 0; j < kWidth / 4; ++j) totals[j] = fold_four(totals, j, kWidth / 4, op);
  T total = totals[0];
  for (int j = 1; j < kWidth / 4; ++j) total = op(total, totals[j]);
  return continue_chain(total, in, i, first + count, op);
}

// For any operator, on exactly kNeighbours items. Each of two levels folds every four neighbours into one. Those folds
// do not depend on each other, and keep their operands' order.
constexpr int kNeighbours = 256;

template <class In, class Op, class T = typename In::Item>
KILN_INLINE T fold_neighbours(const In& in, Count first, const Op& op) {
  const auto fold_fours = [&](const auto& from, Count start, auto& to) {
#pragma GCC unroll 1
    for (Count j = 0; j < Count{sizeof to / sizeof(T)}; ++j) to[j] = fold_four(from, start + 4 * j, 1, op);
  };
  T fours[kNeighbours / 4];
  T sixteens[kNeighbours / 16];
  fold_fours(in, first, fours);
  fold_fours(fours, 0, sixteens);
  T total = sixteens[0];
#pragma GCC unroll 1
  for (int j = 1; j < kNeighbours / 16; ++j) total = op(total, sixteens[j]);
  return total;
}

// The number of items in the left half of a range that is longer than `leaf`. Each leaf but the last is full.
constexpr Count left_part(Count count, Count leaf) { return (count / leaf + 1) / 2 * leaf; }

// The fold of `count` items from `first` on, `step` apart. There is at least one.
template <class In, class Op>
typename In::Item fold_tree(const In& in, Count first, Count count, const Op& op, Count step = 1) {
  using T = typename In::Item;
  if constexpr (host::kHasViews<In>) {
    using host::kShortestLine;
    if (step == 1 && count >= kShortestLine && host::line_end(first, in) >= first + count) {
      const auto fold_line = [&](const auto& line) { return fold_tree(line, first, count, op); };
      return host::with_lines(first, fold_line, in);
    }
    // Where the grouping may follow the layout, the range is split at the end of a line, so that no leaf crosses one.
    if (step == 1 && (host::kCommutes<Op> || host::kAssociates<Op>)) {
      const Count first_end = host::line_end(first, in);
      const Count middle_end = host::line_end(first + count / 2, in);
      const Count split = middle_end < first + count ? middle_end : first_end;
      if (split < first + count && host::line_end(first_end, in) - first_end >= kShortestLine) {
        const T total = fold_tree(in, first, split - first, op);
        return op(total, fold_tree(in, split, first + count - split, op));
      }
    }
  }
  Count left = left_part(count, kLongestChain<T>);
  constexpr bool kExtremum = host::kNeverRounds<Op> && jit::one_of<T, float, double>;
  // Chains are the fastest leaves for a line with gaps. Only a fold that commutes may let that change its grouping.
  constexpr bool kWideLeaves = !kExact<T> && !(host::kSparseLine<In> && host::kCommutes<Op>);
  // Vectorised lanes need not read the items in order, so they are only for calls that are thread-safe.
  if constexpr (kWideLeaves && (host::kCommutes<Op> || kExtremum) && sizeof(T) <= 16 && host::kThreadSafe) {
    constexpr Count kLeaf = 16 * kLanes<T> * kLongestChain<T>;
    if (step == 1 && count >= kLanes<T> && count <= kLeaf) {
      const T total = fold_lanes(in, first, count, op);
      // The order of a minimum's or a maximum's operands shows only in which zero or which NaN it gives: the first.
      if constexpr (kExtremum) {
        for (Count i = first; (total == 0 || total != total) && i < first + count; ++i) {
          if (const T item = in[i]; total == 0 ? item == 0 : item != item) return item;
        }
      }
      return total;
    }
    if (count > kLeaf) left = left_part(count, kLeaf);
  } else if constexpr (kWideLeaves && sizeof(T) <= 8) {
    if (step == 1 && count == kNeighbours) return fold_neighbours(in, first, op);
    if (count > kNeighbours) left = left_part(count, kNeighbours);
  }
  if constexpr (kExact<T> && host::kThreadSafe && !host::kUniform<In>) {
    if (step == 1 && count >= 8 * kQuarterBlock<T>) {
      const Count quarter = count / (4 * kQuarterBlock<T>)*kQuarterBlock<T>;
      const T total = fold_quarters(in, first, quarter, op);
      return count == 4 * quarter ? total : op(total, fold_tree(in, first + 4 * quarter, count - 4 * quarter, op));
    }
  }
  // A chain that takes four items in each step can be that much longer.
  if (count <= (!kExact<T> && sizeof(T) <= 64 ? 4 : 1) * kLongestChain<T>)
    return fold_chain(in, first, count, op, step);
  const T total = fold_tree(in, first, left, op, step);
  return op(total, fold_tree(in, first + left * step, count - left, op, step));
}

// The fold of values that arrive one by one, grouped as a tree. It works like a binary counter: for each bit of their
// number that is set, it holds the fold of as many values as the bit is worth.
template <class T, class Op>
class TreeTotal {
 public:
  bool empty() const { return count_ == 0; }
  void clear() { count_ = 0; }

  void add(T value, const Op& op) {
    int held = __builtin_popcountll(count_);
    for (Count bits = count_; bits % 2 == 1; bits /= 2) value = op(totals_[--held], value);
    totals_[held] = value;
    count_ = kExact<T, Op> ? 1 : count_ + 1;
  }

  // It must not be empty.
  T total(const Op& op) const {
    int held = __builtin_popcountll(count_);
    T total = totals_[--held];
    while (held > 0) total = op(totals_[--held], total);
    return total;
  }

 private:
  static constexpr int kMost = kExact<T, Op> ? 1 : 48;  // A count has at most 48 bits.

  // Large totals would not fit on a small stack.
  struct OnHeap {
    T& operator[](int i) const { return memory.data()[i]; }
    HostArray<T> memory{kMost};
  };

  Count count_ = 0;
  If<(sizeof(T) > 256), OnHeap, T[kMost]> totals_;
};

}  // namespace kiln
