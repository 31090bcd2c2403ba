// A thread's place in the grid, and a kernel's place in the stream.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln {

KILN_INLINE int lane() { return threadIdx.x % 32; }
KILN_INLINE int warp() { return threadIdx.x / 32; }

template <class T>
KILN_INLINE T clamp(T value, T low, T high) {
  return value < low ? low : value > high ? high : value;
}

// How many of the `limit` items from `first` on come before `end`.
KILN_INLINE int items_before(Count end, Count first, int limit) { return clamp<Count>(end - first, 0, limit); }

// The indices below `n` that fall to this thread: for (Count i : kiln::grid_stride(n))
struct grid_stride {
  struct Cursor {
    KILN_INLINE Count operator*() const { return i; }
    KILN_INLINE void operator++() { i += Count(gridDim.x) * blockDim.x; }
    KILN_INLINE bool operator!=(Count end) const { return i < end; }
    Count i;
  };
  KILN_INLINE explicit grid_stride(Count count) : n(count) {}
  KILN_INLINE Cursor begin() const { return {Count(blockIdx.x) * blockDim.x + threadIdx.x}; }
  KILN_INLINE Count end() const { return n; }
  Count n;
};

// Calls `body(tile)` for each tile that falls to this block, in a grid from Kernel::grid(). `n` is the size that
// decides the number of `tiles`. If the host knew it, the block has exactly one tile. If it lies on the device, the
// block has any number, with a barrier after each. The whole block calls this.
template <class Size, class Body>
KILN_INLINE void for_own_tiles(const Size& /*n*/, Count tiles, Body body) {
  if constexpr (Size::on_device()) {
#pragma unroll 1
    for (unsigned tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
      body(tile);
      __syncthreads();
    }
  } else {
    body(blockIdx.x);
  }
}

// When a block takes the ticket for its next tile. Taking it `early` hides the wait, which suits brief tiles. Taking it
// `late` starts the tiles in their exact order, which suits a kernel that prefetches a later tile.
enum class Ticket { early, late };

// This is like for_own_tiles(), for a grid and `tickets` from kiln::TicketedGrid. A block's later tiles go out by
// ticket, and so in the order in which the GPU would start a block for each. On an H100, blocks that stride through a
// gigabyte instead drift apart, and take 4 to 8% longer.
template <Ticket When, class Size, class Body>
KILN_INLINE void for_ticketed_tiles(const Size& /*n*/, Count tiles, unsigned* tickets, Body body) {
  if constexpr (Size::on_device()) {
    __shared__ unsigned next[2];  // They take turns, so one barrier for each tile is enough.
    const bool several = tiles > gridDim.x;
    const bool takes = several && threadIdx.x == blockDim.x - 1;  // The first thread is often busy with a bulk store.
#pragma unroll 1
    for (unsigned tile = blockIdx.x, turn = 0; tile < tiles; tile = next[turn], turn ^= 1) {
      const unsigned early = When == Ticket::early && takes ? atomicAdd(tickets, 1) : 0;
      body(tile);
      if (!several) return;
      if (takes) next[turn] = gridDim.x + (When == Ticket::early ? early : atomicAdd(tickets, 1));
      __syncthreads();
    }
  } else {
    body(blockIdx.x);
  }
}

// The block's dynamic shared memory.
template <class T>
KILN_INLINE T* dynamic_shared(int byte_offset = 0) {
  extern __shared__ __align__(128) char kiln_dynamic_shared[];
  return reinterpret_cast<T*>(kiln_dynamic_shared + byte_offset);
}

// A pointer into shared memory as its 32-bit offset there, which takes one register instead of two.
KILN_INLINE unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Starts bringing the 32-byte sector at a global address into L2. CUDA 13.0's cuda::ptx has no prefetch. Pass it the
// address of addressable items only: nvJitLink 13.0 crashes on a prefetch of a constant null.
KILN_INLINE void prefetch_sector(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

// In a kernel of Queue::launch_dependent: returns when the kernel before it is done and its writes are visible.
KILN_INLINE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
}

// Lets a dependent kernel be placed on the GPU before this one ends.
KILN_INLINE void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

}  // namespace kiln
