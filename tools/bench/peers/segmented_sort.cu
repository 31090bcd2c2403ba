#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "segmented_sort.hpp"

namespace peer {

void segmented_sort(Temporary& t, const SegmentedSort& s) {
  if (s.values_in == nullptr) {
    cub::DeviceSegmentedSort::StableSortKeys(t.memory, t.bytes, s.keys_in, s.keys_out, s.n, s.segments, s.offsets,
                                             s.offsets + 1, t.stream);
  } else {
    cub::DeviceSegmentedSort::StableSortPairs(t.memory, t.bytes, s.keys_in, s.keys_out, s.values_in, s.values_out, s.n,
                                              s.segments, s.offsets, s.offsets + 1, t.stream);
  }
}

void segmented_radix_sort(Temporary& t, const SegmentedSort& s) {
  if (s.values_in == nullptr) {
    cub::DeviceSegmentedRadixSort::SortKeys(t.memory, t.bytes, s.keys_in, s.keys_out, s.n, s.segments, s.offsets,
                                            s.offsets + 1, 0, 32, t.stream);
  } else {
    cub::DeviceSegmentedRadixSort::SortPairs(t.memory, t.bytes, s.keys_in, s.keys_out, s.values_in, s.values_out, s.n,
                                             s.segments, s.offsets, s.offsets + 1, 0, 32, t.stream);
  }
}

}  // namespace peer
