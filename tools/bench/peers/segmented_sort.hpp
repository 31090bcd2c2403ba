#pragma once

#include "common.hpp"

namespace peer {

// Segment s is [offsets[s], offsets[s + 1]). The values may be null.
struct SegmentedSort {
  const float* keys_in;
  const std::uint32_t* values_in;
  float* keys_out;
  std::uint32_t* values_out;
  std::int64_t n;
  std::int64_t segments;
  const std::int64_t* offsets;
};

void segmented_sort(Temporary& temporary, const SegmentedSort& s);
void segmented_radix_sort(Temporary& temporary, const SegmentedSort& s);

}  // namespace peer
