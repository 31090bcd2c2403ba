// Sums of integers across a warp or a block. They stand on cub::WarpScan, in the library unit sums.lib.cu. Integer
// addition may be regrouped and has an identity, so they need none of the care that warp.cuh takes with a caller's
// operator.
#pragma once

#include "kiln/device/grid.cuh"

namespace kiln {

// The sum over this lane and those below it. All 32 lanes call it.
int warp_inclusive_sum(int value);
Count warp_inclusive_sum(Count value);

template <class T>
struct PrefixSumOf {
  T before;  // the sum over the threads below this one
  T total;   // the sum over all of them
};
using PrefixSum = PrefixSumOf<int>;

// All 32 lanes call it.
KILN_INLINE PrefixSum warp_exclusive_sum(int value) {
  const int through = warp_inclusive_sum(value);
  return {.before = through - value, .total = __shfl_sync(~0U, through, 31)};
}

// The whole block calls it. `Threads` is the block's size, which is a multiple of 32. It holds a barrier, and there
// must be another one before the next call.
//
// This is cub::BlockScan's method with BLOCK_SCAN_WARP_SCANS. That class is a template of the block's size, and a
// library unit with all 32 sizes of it made each link about 40 ms slower.
template <int Threads, class Value, class T = If<sizeof(Value) == 8, Count, int>>
KILN_INLINE PrefixSumOf<T> block_exclusive_sum(Value given) {
  static_assert(Threads % 32 == 0);
  __shared__ __align__(16) T warp_totals[Threads / 32];
  const T value = given;
  const T through = warp_inclusive_sum(value);
  if (lane() == 31) warp_totals[warp()] = through;
  __syncthreads();
#if __CUDA_ARCH__ >= 800
  if constexpr (same<T, int> && Threads > 256) {
    // With many warps, two reductions across the lanes are faster than the loop below.
    const int of_warp = lane() < Threads / 32 ? warp_totals[lane()] : 0;
    return {.before = __reduce_add_sync(~0U, lane() < warp() ? of_warp : 0) + through - value,
            .total = __reduce_add_sync(~0U, of_warp)};
  }
#endif
  T earlier_warps = 0;
  T total = 0;
#pragma unroll
  for (int w = 0; w < Threads / 32; ++w) {
    if (w == warp()) earlier_warps = total;
    total += warp_totals[w];
  }
  return {.before = earlier_warps + through - value, .total = total};
}

}  // namespace kiln
