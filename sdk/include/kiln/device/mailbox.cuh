// How blocks pass values to each other within one kernel.
#pragma once

#include "kiln/device/layout.hpp"
#include "kiln/device/warp.cuh"

namespace kiln {

// Values that one block posts, once each, and others wait for. The memory starts zeroed. Every 16-byte word carries its
// own flag and moves atomically, so neither side needs a fence.
template <class T>
struct Mailboxes {
  KILN_INLINE void post(unsigned box, const T& value) const {
    alignas(T) alignas(4) unsigned parts[3 * kWords];
    parts[3 * kWords - 1] = parts[3 * kWords - 2] = parts[3 * kWords - 3] = 0;
    copy_words(reinterpret_cast<T*>(parts), &value);
#pragma unroll kLarge < T> ? kBatch : kWords
    for (int w = 0; w < kWords; ++w) {
      asm volatile(
          "{ .reg .b64 low, high; .reg .b128 word; mov.b64 low, {%1, %2}; mov.b64 high, {%3, 1};"
          "  mov.b128 word, {low, high}; st.relaxed.gpu.global.b128 [%0], word; }" ::"l"(word(box, w)),
          "r"(parts[3 * w]), "r"(parts[3 * w + 1]), "r"(parts[3 * w + 2])
          : "memory");
    }
  }

  // All lanes of a warp call it, and those that have no box to wait for get garbage.
  KILN_INLINE T wait(unsigned box, bool wanted = true) const {
    alignas(T) alignas(4) unsigned parts[3 * kWords];
    // Spinning on many words would keep the posts from getting through.
    if constexpr (kWords > 3) spin(box, wanted, kWords - 1, 1, parts);
#pragma unroll kLarge < T> ? 1 : kWords
    for (int first = 0; first < kWords; first += kBatch) spin(box, wanted, first, kBatch, parts);
    return *reinterpret_cast<const T*>(parts);
  }

  // Starts bringing the beginning of a box into L2.
  KILN_INLINE void prefetch(unsigned box) const { asm volatile("prefetch.global.L2 [%0];" ::"l"(word(box, 0))); }

  // Those that follow the first `boxes`.
  KILN_INLINE Mailboxes after(unsigned boxes) const { return {memory + Count(boxes) * stride, stride}; }

  char* memory;
  Count stride;  // at least mailbox_bytes(sizeof(T))

 private:
  static constexpr int kWords = mailbox_bytes(sizeof(T)) / 16;
  static constexpr int kBatch = kWords < 11 ? kWords : 11;  // loads in flight at once

  // Lanes leave together, since a warp that a spin has split shuffles far more slowly.
  KILN_INLINE void spin(unsigned box, bool wanted, int first, int words, unsigned* parts) const {
    unsigned posted = !wanted;
    do {
      if (posted) continue;
      posted = 1;
#pragma unroll
      for (int w = first; w < first + words; ++w) {
        if (w >= kWords) break;
        unsigned flag;
        asm volatile(
            "{ .reg .b64 low, high; .reg .b128 word; ld.relaxed.gpu.global.b128 word, [%4];"
            "  mov.b128 {low, high}, word; mov.b64 {%0, %1}, low; mov.b64 {%2, %3}, high; }"
            : "=r"(parts[3 * w]), "=r"(parts[3 * w + 1]), "=r"(parts[3 * w + 2]), "=r"(flag)
            : "l"(word(box, w))
            : "memory");
        posted &= flag;
      }
    } while (!__all_sync(kAllLanes, posted));
  }

  KILN_INLINE char* word(unsigned box, int w) const { return after(box).memory + 16 * w; }
};

// Whether this block is the last of `blocks` to arrive at `counter`, which starts at 0. If so, it can read what thread
// 0 of each block wrote before that. The whole block calls it.
KILN_INLINE bool last_to_arrive(unsigned* counter, unsigned blocks) {
  unsigned before = blocks;
  if (threadIdx.x == 0)
    asm volatile("atom.acq_rel.gpu.global.add.u32 %0, [%1], 1;" : "=r"(before) : "l"(counter) : "memory");
  return __syncthreads_or(before == blocks - 1);
}

}  // namespace kiln
