#pragma once

#include "kiln/device/layout.hpp"
#include "kiln/jit/base.hpp"

namespace kiln {

// Values that one block posts, once each, and others wait for. The memory starts zeroed. Every 16-byte word carries its
// own flag and moves atomically, so neither side needs a fence.
template <class T>
struct Mailboxes {
  KILN_INLINE void post(unsigned box, const T& value) const {
    alignas(T) alignas(4) unsigned parts[3 * kWords];
    parts[3 * kWords - 1] = parts[3 * kWords - 2] = parts[3 * kWords - 3] = 0;
    copy_words(reinterpret_cast<T*>(parts), &value);
#pragma unroll kBatch
    for (int w = 0; w < kWords; ++w) {
      asm volatile(
          "{ .reg .b64 low, high; .reg .b128 word; mov.b64 low, {%1, %2}; mov.b64 high, {%3, 1};"
          "  mov.b128 word, {low, high}; st.relaxed.gpu.global.b128 [%0], word; }" ::"l"(word(box, w)),
          "r"(parts[3 * w]), "r"(parts[3 * w + 1]), "r"(parts[3 * w + 2])
          : "memory");
    }
  }

  KILN_INLINE T wait(unsigned box) const {
    alignas(T) alignas(4) unsigned parts[3 * kWords];
#pragma unroll kWords <= 2 * kBatch ? 2 : 1
    for (int first = 0; first < kWords; first += kBatch) {
      for (unsigned posted = 0; posted == 0;) {
        posted = 1;
#pragma unroll
        for (int w = first; w < first + kBatch; ++w) {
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
      }
    }
    return *reinterpret_cast<const T*>(parts);
  }

  // Those that follow the first `boxes`.
  KILN_INLINE Mailboxes after(unsigned boxes) const { return {memory + Count(boxes) * stride, stride}; }

  char* memory;
  Count stride;  // at least mailbox_bytes(sizeof(T))

 private:
  static constexpr int kWords = mailbox_bytes(sizeof(T)) / 16;
  static constexpr int kBatch = kWords < 6 ? kWords : 6;  // loads in flight at once

  KILN_INLINE char* word(unsigned box, int w) const { return after(box).memory + 16 * w; }
};

}  // namespace kiln
