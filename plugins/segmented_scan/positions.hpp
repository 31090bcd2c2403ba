// A segment's offsets, and where they lie in the order of the scan. Both targets use it, and tile_heads.cuh
// explains the terms.
#pragma once

#include "kiln/jit/base.hpp"
#include "kiln/jit/fault.hpp"
#include "layout.hpp"

namespace segment_scan {

struct Offsets {
  Count begin;
  Count end;
};

// With no `begin` and `end`, all segments have `length` items.
template <class Begin, class End>
KILN_INLINE Offsets offsets_of(Count segment, const Begin& begin, const End& end, Count length) {
  if constexpr (Begin::present) return {begin[segment], end[segment]};
  return {segment * length, (segment + 1) * length};
}

// Where offsets lie in the order of the scan.
struct Positions {
  // An empty segment touches nothing, and so may have any offsets.
  KILN_INLINE bool filled(Offsets offsets) const {
    const bool filled = offsets.begin < offsets.end;
    KILN_CHECK(!filled | ((offsets.begin >= 0) & (offsets.end <= n)), "a segment's offsets are out of range");
    return filled;
  }

  // The position that follows an offset. The arithmetic is unsigned because an empty segment's offset may overflow.
  KILN_INLINE Count after(Count offset) const { return reverse ? 0ULL + n - offset : offset; }
  KILN_INLINE Count head(Offsets offsets) const { return after(reverse ? offsets.end : offsets.begin); }
  KILN_INLINE Count past(Offsets offsets) const { return after(reverse ? offsets.begin : offsets.end); }

  Count n;
  bool reverse = false;
};

}  // namespace segment_scan
