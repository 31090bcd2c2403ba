// For host variants: software prefetches. The processor's own prefetcher falls behind a loop that has much else to do.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln::host {

// Memory delivers about this much to one core in the time that it takes to answer a load.
constexpr Count kPrefetchBytes = 4096;

// The values are those that __builtin_prefetch takes.
enum class Into { l2 = 2, l1 = 3 };

// Asks for what lies `distance` bytes past each of the `count` items from `first` on, if they are a plain array. A
// prefetch past the array's end has no effect.
template <Into Cache = Into::l1, class Items>
KILN_INLINE void prefetch_ahead(const Items& items, Count first, Count count, Count distance = kPrefetchBytes) {
  if constexpr (requires { items.contiguous(); }) {
    for (Count byte = 0; items.contiguous() && byte < count * Count{sizeof(typename Items::Item)}; byte += 64) {
      __builtin_prefetch((const char*)items.address(first) + distance + byte, /*write=*/0, int(Cache));
    }
  }
}

}  // namespace kiln::host
