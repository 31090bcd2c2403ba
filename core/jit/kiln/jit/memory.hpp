// Accesses to global memory that both iterators and kernels make.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln {

// Asks for the whole 16-byte words in [begin, end) to be brought into L2, on GPUs that can. One thread calls it.
// It is inline PTX because CUDA 13.0's cuda::ptx has no bulk prefetch.
KILN_INLINE void prefetch_bytes([[maybe_unused]] const void* begin, [[maybe_unused]] const void* end) {
#if __CUDA_ARCH__ >= 900
  const auto first = (reinterpret_cast<unsigned long>(begin) + 15) / 16 * 16;
  const auto last = reinterpret_cast<unsigned long>(end) / 16 * 16;
  if (first >= last) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(unsigned(last - first)));
#endif
}

// Loads a T from an address that is aligned only for Part. It loads the aligned words that the T straddles, and shifts
// the bytes into place, so it reads up to alignof(T) bytes more on either side.
//
//   aligned words   |......xxxxxxxxxx|xxxxxx..........|
//                    shift <----- the T ---->
template <class T, class Part>
KILN_INLINE void load_shifted(T& to, const Part* from) {
#ifdef __CUDACC_RTC__
  constexpr int kAlignment = widest(alignof(T));
  if constexpr (kAlignment >= 4) {
    constexpr int kWords = (sizeof(T) + kAlignment) / 4;
    const int shift = reinterpret_cast<unsigned long>(from) % kAlignment & -alignof(Part);
    struct alignas(kAlignment) {
      unsigned w[kWords];
    } around;
    copy_words(&around, reinterpret_cast<const decltype(around)*>(reinterpret_cast<const char*>(from) - shift));
    // Registers cannot be indexed by a variable, so the whole 4-byte words of the shift are done one bit at a time.
    unsigned* const w = around.w;
    KILN_UNROLL
    for (int step = kAlignment / 8; step > 0; step /= 2) {
      KILN_UNROLL
      for (int i = 0; i + step < kWords; ++i) w[i] = shift & 4 * step ? w[i + step] : w[i];
    }
    // That leaves up to 3 bytes. The funnel shift takes its distance modulo 32 bits.
    KILN_UNROLL
    for (int i = 0; i < sizeof(T) / 4; ++i) w[i] = __funnelshift_r(w[i], w[i + 1], 8 * shift);
    return copy_words(&to, reinterpret_cast<const T*>(w));
  }
#endif
  for (unsigned b = 0; b < sizeof(T); ++b) reinterpret_cast<char*>(&to)[b] = reinterpret_cast<const char*>(from)[b];
}

}  // namespace kiln
