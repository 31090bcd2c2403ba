// Where each segment lies, and the checks that the host could not make before the call. Both targets use it.
#pragma once

#include "layout.hpp"

namespace top {

class Segments {
 public:
  KILN_INLINE Segments(const kiln::arg::keys_in& keys_in, const kiln::arg::values_in& values_in, Count count,
                       const kiln::arg::begin& begin, const kiln::arg::end& end, const Geometry& geometry)
      : begin_(begin), end_(end), geometry_(geometry), count_(count) {
    if (kiln::constant::strided && geometry.stride > 1) {
      KILN_CHECK(count % geometry.stride == 0, "the number of segments is not a multiple of the stride");
    }
    if (geometry.items >= 0) limit_ = geometry.items;
    if (keys_in.bounded() && keys_in.size() < limit_) limit_ = keys_in.size();
    if constexpr (kiln::arg::values_in::present) {
      if (values_in.bounded() && values_in.size() < limit_) limit_ = values_in.size();
    }
  }

  KILN_INLINE Count count() const { return count_; }

  KILN_INLINE Segment operator[](Count segment) const {
    const auto [k, length, stride, items] = geometry_;
    if constexpr (kiln::arg::begin::present) {
      const Count first = begin_[segment];
      const Count end = end_[segment];
      if (end <= first) return {};  // An empty segment reads nothing, and so may have any offsets.
      KILN_CHECK(first >= 0 && end <= limit_, "a segment's offsets are out of range");
      if constexpr (kiln::constant::longest_indexable < kMostItems) {
        KILN_CHECK(end - first <= kiln::constant::longest_indexable,
                   "a segment is too long for the type of its indices");
      }
      return {.first = first, .length = end - first, .out = segment * k, .stride = 1};
    }
    if (!kiln::constant::strided || stride == 1) {
      return {.first = segment * length, .length = length, .out = segment * k, .stride = 1};
    }
    const Count column = segment % stride;
    const Count earlier = segment - column;  // the segments of earlier matrices
    return {.first = earlier * length + column, .length = length, .out = earlier * k + column, .stride = stride};
  }

 private:
  static constexpr Count kMostItems = Count{1} << 48;

  kiln::arg::begin begin_;
  kiln::arg::end end_;
  Geometry geometry_;
  Count count_;
  Count limit_ = kMostItems;
};

}  // namespace top
