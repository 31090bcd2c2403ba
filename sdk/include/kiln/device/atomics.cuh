// Atomic accesses to global memory that need a memory order, which CUDA's atomicAdd and its kin do not have. They are
// cuda::atomic_ref at the scope of the device, from the library unit atomics.lib.cu.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln {

// Reads a number in global memory that other blocks may be changing. It orders no other access.
unsigned long long load_relaxed(const unsigned long long* number);

// Writes such a number.
void store_relaxed(unsigned long long* number, unsigned long long value);
// Reads a counter that fetch_add_acq_rel() changes. This thread then sees the earlier writes of those that added to it.
unsigned load_acquire(const unsigned* counter);

// Adds to a counter in global memory, and returns what it held. This thread's earlier writes become visible to the
// threads that add later, and it sees those of the threads that added before.
unsigned fetch_add_acq_rel(unsigned* counter, unsigned amount);

// Whether this block is the last of `blocks` to arrive at `counter`, which starts at 0. If so, it can read what thread
// 0 of each block wrote before that. The whole block calls it.
KILN_INLINE bool last_to_arrive(unsigned* counter, unsigned blocks) {
  unsigned before = blocks;
  if (threadIdx.x == 0) before = fetch_add_acq_rel(counter, 1);
  return __syncthreads_or(before == blocks - 1);
}

}  // namespace kiln
