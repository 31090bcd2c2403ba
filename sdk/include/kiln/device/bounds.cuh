// The least and the greatest of some unsigned integers, across a warp or a block.
#pragma once

#include "kiln/device/warp.cuh"

namespace kiln {

// All 32 lanes call it, and get the result.
template <class Unsigned>
KILN_INLINE Unsigned warp_max(Unsigned value) {
  if constexpr (sizeof(Unsigned) == 8) {
    const unsigned high = warp_max(unsigned(value >> 32));
    return Unsigned(high) << 32 | warp_max(value >> 32 == high ? unsigned(value) : 0U);
  } else {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(kAllLanes, value);
#else
    for (int distance = 1; distance < 32; distance *= 2)
      value = max(value, __shfl_xor_sync(kAllLanes, value, distance));
    return value;
#endif
  }
}

// It starts empty, with `low` above `high`.
template <class Unsigned>
struct Bounds {
  KILN_INLINE void include(Unsigned value) {
    low = min(low, value);
    high = max(high, value);
  }
  KILN_INLINE Unsigned range() const { return high - low; }

  Unsigned low = ~Unsigned{0};
  Unsigned high = 0;
};

// The whole block calls it, and gets the result. It holds a barrier, and there must be another before the next call.
template <int Threads, class Unsigned>
KILN_INLINE Bounds<Unsigned> block_bounds(Bounds<Unsigned> own) {
  __shared__ Unsigned inverted_lows[Threads / 32];
  __shared__ Unsigned highs[Threads / 32];
  const Unsigned inverted_low = warp_max(Unsigned(~own.low));
  const Unsigned high = warp_max(own.high);
  if (lane() == 0) {
    inverted_lows[warp()] = inverted_low;
    highs[warp()] = high;
  }
  __syncthreads();
  const int from = min(lane(), Threads / 32 - 1);
  return {.low = Unsigned(~warp_max(inverted_lows[from])), .high = warp_max(highs[from])};
}

// The number of bits up to the highest one that is set.
template <class Unsigned>
KILN_INLINE int bit_width(Unsigned value) {
  return sizeof(Unsigned) == 8 ? 64 - __clzll(value) : 32 - __clz(value);
}

}  // namespace kiln
