// Where the segments lie, and the checks on them that the host could not make. Both targets use it.
#pragma once

#include "kiln/device/segments.hpp"
#include "layout.hpp"

namespace segment_sort {

// Two offsets, which are not checked yet.
struct Offsets {
  Count begin;
  Count end;
};

KILN_INLINE void check_range(bool in_range) {
  if (kiln::arg::begin::present) KILN_CHECK(in_range, "a segment's offsets are out of range");
}

struct Segments {
  KILN_INLINE Offsets offsets(Count s) const { return read(begin, end, s); }

  // A segment that leaves the items is made empty, and clears `in_range`. An empty segment touches nothing, and so may
  // have any offsets.
  KILN_INLINE Segment between(Offsets offsets, bool& in_range) const {
    const bool filled = offsets.begin < offsets.end;
    const bool fits = !kiln::arg::begin::present || ((offsets.begin >= 0) & (offsets.end <= n));
    in_range &= fits | !filled;
    return {.first = offsets.begin, .length = filled & fits ? offsets.end - offsets.begin : 0};
  }

  KILN_INLINE Segment operator[](Count s) const {
    bool in_range = true;
    const Segment segment = between(offsets(s), in_range);
    check_range(in_range);
    return segment;
  }

  KILN_INLINE void check_counts() const {
    if (!kiln::arg::begin::present) kiln::check_equal_lengths(count, n, axis.length, axis.stride);
  }

  const kiln::arg::begin& begin;
  const kiln::arg::end& end;
  Count count;
  Count n;
  Axis axis;

 private:
  template <class Begin, class End>
  KILN_INLINE Offsets read(const Begin& begins, const End& ends, Count s) const {
    if constexpr (Begin::present) return {begins[s], ends[s]};
    return {s * axis.length, (s + 1) * axis.length};
  }
};

// The distance between the items of a segment.
KILN_INLINE Count stride_of(Axis axis) { return kiln::constant::columns ? axis.stride : 1; }

// The index of the first item of the segment at position `first`.
KILN_INLINE Count first_item(Count first, Axis axis) {
  if (stride_of(axis) == 1) return first;
  const Count s = first / axis.length;
  return s / axis.stride * axis.stride * axis.length + s % axis.stride;
}

}  // namespace segment_sort
