// Whether regions of memory share bytes. It works from addresses alone, and allocates nothing.
#pragma once

#include "descriptors/footprint.hpp"

namespace kiln::core {

// What a call touches of a region, when it takes the first `count` items of the iterator.
struct Access {
  const Region& region;
  std::int64_t count;
};

// The addresses from the first byte that is touched to just after the last.
struct Range {
  bool meets(const Range& other) const { return std::max(begin, other.begin) < std::min(end, other.end); }

  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};
Range range_of(Access access);

// Whether the two share a byte of a field. Views that interleave, such as two columns of a table, do not. Where that
// would take too long to decide, the answer is yes.
bool overlap(Access a, Access b);

// Whether two of its items may share a byte, as those of a broadcast or a sliding window do.
bool overlaps_itself(Access access);

// Whether each item of `a` shares bytes with no other item of `b` than the one of the same index.
bool in_step(Access a, Access b);

}  // namespace kiln::core
