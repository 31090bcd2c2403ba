// Repeats the checks of kiln/sdk/segments.hpp, for counts that lie on the device. Both targets use it.
#pragma once

#include "kiln/jit/base.hpp"
#include "kiln/jit/fault.hpp"

namespace kiln {

// Reports a fault unless `n` items hold an array of shape [segments / stride, length, stride].
KILN_INLINE void check_equal_lengths(Count segments, Count n, Count length, Count stride) {
  KILN_CHECK(length == 0 || segments <= n / length, "the segments have more items than n");
  KILN_CHECK(segments % stride == 0, "the number of segments is not a multiple of the stride");
}

}  // namespace kiln
