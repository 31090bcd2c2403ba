// The library unit behind sums.cuh.
#define CCCL_DISABLE_FP16_SUPPORT  // Its constants would make this unit, and so every link, slower.
#include <cub/warp/warp_scan.cuh>

#include "kiln/device/sums.cuh"

namespace kiln {
namespace {

// A whole warp scans by shuffles, and never touches its TempStorage.
template <class T>
KILN_INLINE T inclusive_sum(T value) {
  typename cub::WarpScan<T>::TempStorage unused;
  cub::WarpScan<T>(unused).InclusiveSum(value, value);
  return value;
}

}  // namespace

int warp_inclusive_sum(int value) { return inclusive_sum(value); }
Count warp_inclusive_sum(Count value) { return inclusive_sum(value); }

}  // namespace kiln
