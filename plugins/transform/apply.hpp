#pragma once

// Calls the operator with one item or two. `second` yields the second, and is not called if there is none.
template <class Op, class Second>
KILN_INLINE auto apply(const Op& op, const kiln::arg::in::Item& first, Second second) {
  if constexpr (kiln::arg::in2::present) {
    return op(first, second());
  } else {
    return op(first);
  }
}
