#pragma once

#include <cuda/atomic>

#include "kiln/device/layout.hpp"
#include "kiln/jit/base.hpp"

namespace kiln {

// A value that one block posts, once, and others wait for. It starts zeroed. Every word carries its own flag, so
// neither side needs a fence.
template <class T>
class Mailbox {
 public:
  KILN_INLINE void post(const T& value) {
    alignas(T) alignas(4) unsigned parts[kWords];
    if constexpr (sizeof(T) % 4 != 0) parts[kWords - 1] = 0;
    copy_words(reinterpret_cast<T*>(parts), &value);
#pragma unroll kBatch
    for (int w = 0; w < kWords; ++w) Atomic(words_[w]).store(kPosted | parts[w], cuda::memory_order_relaxed);
  }

  KILN_INLINE T wait() {
    alignas(T) alignas(4) unsigned parts[kWords];
#pragma unroll kWords <= 32 ? 2 : 1
    for (int first = 0; first < kWords; first += kBatch) {
      for (unsigned long long flags = 0; (flags & kPosted) == 0;) {
        flags = kPosted;
#pragma unroll
        for (int b = 0; b < kBatch; ++b) {
          if (first + b >= kWords) break;
          const unsigned long long word = Atomic(words_[first + b]).load(cuda::memory_order_relaxed);
          parts[first + b] = word;
          flags &= word;
        }
      }
    }
    return *reinterpret_cast<const T*>(parts);
  }

 private:
  using Atomic = cuda::atomic_ref<unsigned long long, cuda::thread_scope_device>;
  static constexpr unsigned long long kPosted = 1ULL << 32;
  static constexpr int kWords = mailbox_words(sizeof(T));
  static constexpr int kBatch = kWords < 16 ? kWords : 16;  // loads in flight at once

  unsigned long long words_[kWords];
};

}  // namespace kiln
