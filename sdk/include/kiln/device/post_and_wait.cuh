// Mailboxes in global memory, each of which one block posts a value to, once, while others wait for it.
//
// A value is spread over 16-byte words. Each word carries 12 bytes of it and a flag of its own, and moves in one atomic
// access. A reader that sees a flag therefore has the bytes beside it, and neither side needs a fence.
//
//   word 0                            word 1
//   | part 0 | part 1 | part 2 | 1 |  | part 3 | part 4 | part 5 | 1 |  ...      (all zeros until it is posted)
//
// The accesses are inline PTX because CUDA 13.0's cuda::atomic_ref stops at 8 bytes, and the loads and stores of its
// cuda::ptx take no memory order.
#pragma once

#include "kiln/device/layout.hpp"
#include "kiln/device/warp.cuh"

namespace kiln {

// An array of mailboxes, whose memory starts zeroed.
template <class T>
struct Mailboxes {
  // One thread calls it.
  KILN_INLINE void post(unsigned box, const T& value) const {
    alignas(T) alignas(4) unsigned parts[3 * kWords];
    parts[3 * kWords - 1] = parts[3 * kWords - 2] = parts[3 * kWords - 3] = 0;  // The value may not fill its last word.
    copy_words(reinterpret_cast<T*>(parts), &value);
    constexpr int kUnrolled = kLarge<T> ? kBatch : kWords;
#pragma unroll kUnrolled
    for (int w = 0; w < kWords; ++w) store_word(word(box, w), parts + 3 * w);
  }

  // All lanes of a warp call it, each for a box of its own. A lane that passes false as `wanted` gets garbage.
  KILN_INLINE T wait(unsigned box, bool wanted = true) const {
    alignas(T) alignas(4) unsigned parts[3 * kWords];
    // Polling many words would keep the posts from getting through, so for a long value it first polls the last alone.
    if constexpr (kWords > 3) poll(box, wanted, kWords - 1, 1, parts);
    constexpr int kUnrolled = kLarge<T> ? 1 : kWords;
#pragma unroll kUnrolled
    for (int first = 0; first < kWords; first += kBatch) poll(box, wanted, first, kBatch, parts);
    return *reinterpret_cast<const T*>(parts);
  }

  // One thread reads a box once, without waiting. It returns whether `value` is now the posted one.
  KILN_INLINE bool try_read(unsigned box, T& value) const {
    alignas(T) alignas(4) unsigned parts[3 * kWords];
    unsigned posted = 1;
#pragma unroll
    for (int w = 0; w < kWords; ++w) posted &= load_word(word(box, w), parts + 3 * w);
    value = *reinterpret_cast<const T*>(parts);
    return posted != 0;
  }

  // Starts bringing the beginning of a box into L2.
  KILN_INLINE void prefetch(unsigned box) const { prefetch_sector(word(box, 0)); }

  // The mailboxes that follow the first `boxes`.
  KILN_INLINE Mailboxes after(unsigned boxes) const { return {memory + Count(boxes) * stride, stride}; }

  char* memory;
  Count stride;  // in bytes, and at least mailbox_bytes(sizeof(T))

 private:
  static constexpr int kWords = mailbox_bytes(sizeof(T)) / 16;
  static constexpr int kBatch = kWords < 11 ? kWords : 11;  // The loads in flight. Eleven words hold 128 bytes.

  static KILN_INLINE void store_word(char* word, const unsigned* parts) {
    asm volatile(
        "{ .reg .b64 low, high; .reg .b128 word; mov.b64 low, {%1, %2}; mov.b64 high, {%3, 1};"
        "  mov.b128 word, {low, high}; st.relaxed.gpu.global.b128 [%0], word; }" ::"l"(word),
        "r"(parts[0]), "r"(parts[1]), "r"(parts[2])
        : "memory");
  }

  // Returns the word's flag.
  static KILN_INLINE unsigned load_word(const char* word, unsigned* parts) {
    unsigned flag;
    asm volatile(
        "{ .reg .b64 low, high; .reg .b128 word; ld.relaxed.gpu.global.b128 word, [%4];"
        "  mov.b128 {low, high}, word; mov.b64 {%0, %1}, low; mov.b64 {%2, %3}, high; }"
        : "=r"(parts[0]), "=r"(parts[1]), "=r"(parts[2]), "=r"(flag)
        : "l"(word)
        : "memory");
    return flag;
  }

  // Reads words [first, first + words) of a box again and again, until they are all posted. The lanes leave together,
  // since a warp that has diverged in such a loop shuffles far more slowly.
  KILN_INLINE void poll(unsigned box, bool wanted, int first, int words, unsigned* parts) const {
    unsigned posted = !wanted;
    do {
      if (posted) continue;
      posted = 1;
#pragma unroll
      for (int w = first; w < first + words; ++w) {
        if (w >= kWords) break;
        posted &= load_word(word(box, w), parts + 3 * w);
      }
    } while (!__all_sync(kAllLanes, posted));
  }

  KILN_INLINE char* word(unsigned box, int w) const { return after(box).memory + 16 * w; }
};

}  // namespace kiln
