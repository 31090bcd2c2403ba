// Checks what the host could not, because it lies in the target's memory. Both targets use it.
#pragma once

#include "layout.hpp"

namespace segmented {

// Whether both offsets lie within the input, or its length is unknown. A negative offset compares as a huge one.
KILN_INLINE bool in_bounds(Range range, const kiln::arg::in& in) {
  using Unsigned = unsigned long long;
  return !in.bounded() ||
         ((Unsigned(range.begin) <= Unsigned(in.size())) & (Unsigned(range.end) <= Unsigned(in.size())));
}

// An empty segment reads nothing, and so may have any offsets.
KILN_INLINE void check_segment(Range range, const kiln::arg::in& in) {
  if (kiln::arg::begin::present && __builtin_expect(!in_bounds(range, in), 0)) {
    KILN_CHECK(range.length() == 0, "a segment's offsets are out of range");
  }
}

KILN_INLINE void check_stride(Count segments, Count stride) {
  KILN_CHECK(segments % stride == 0, "the number of segments is not a multiple of the stride");
}

}  // namespace segmented
