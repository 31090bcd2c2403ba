// For host variants: folds and scans whose rounding error grows with the logarithm of their length.
//
// A running total of floats stops growing once the items fall below its last digit. So these use pairwise summation: a
// long range is halved until each part is a short chain, which one running total can take, and the chains' totals are
// combined in a tree. Operands keep their order, and the grouping depends on the count alone.
//
//   100 floats:   (items 0..31  op  items 32..63)  op  (items 64..95  op  items 96..99)
#pragma once

#include "kiln/jit/convert.hpp"

namespace kiln {

// The most items that one running total takes. Integers are exact, and need no tree. For other items, 32 makes the cost
// of the recursion small beside that of the loop.
template <class T>
constexpr Count kLongestChain = jit::Integer<T> || same<T, bool> ? kEndless : 32;

// The number of items in the left half of a range that is too long for one chain. Each chain but the last is full.
template <class T>
constexpr Count left_part(Count count) {
  return (count / kLongestChain<T> + 1) / 2 * kLongestChain<T>;
}

// The fold of `count` items from `first` on, `step` apart. There is at least one.
template <class In, class Op>
typename In::Item fold_tree(const In& in, Count first, Count count, const Op& op, Count step = 1) {
  using T = typename In::Item;
  if (count > kLongestChain<T>) {
    const Count left = left_part<T>(count);
    const T total = fold_tree(in, first, left, op, step);
    return op(total, fold_tree(in, first + left * step, count - left, op, step));
  }
  T total = in[first];
  for (Count i = 1; i < count; ++i) total = op(total, in[first + i * step]);
  return total;
}

// Scans items [first, first + count), of which there is at least one. `before` is the fold of all that precedes them.
// It reads each item before it writes that place, so `out` may be `in`. If `Total`, it returns the fold of those items
// alone, without `before`. Otherwise its result means nothing.
template <bool Total = false, class In, class Out, class Op, class T>
T scan_tree(const In& in, const Out& out, Count first, Count count, const T& before, bool exclusive, const Op& op) {
  if (count > kLongestChain<T>) {
    const Count left = left_part<T>(count);
    const T of_left = scan_tree<true>(in, out, first, left, before, exclusive, op);
    const T of_right = scan_tree<Total>(in, out, first + left, count - left, op(before, of_left), exclusive, op);
    return Total ? op(of_left, of_right) : of_right;
  }
  T prefix = before;
  T total = in[first];
  for (Count i = first; i < first + count; ++i) {
    const T item = in[i];
    if (Total && i > first) total = op(total, item);
    const T next = op(prefix, item);
    out.store(i, exclusive ? prefix : next);
    prefix = next;
  }
  return total;
}

}  // namespace kiln
