// The frame of a kernel whose tiles depend on the earlier ones, such as a scan or a compaction. It gives each block its
// tiles, together with what they all need: a Loads, a LookBack, and pacing. Its host side is kiln::Tiling.
//
//   const OrderedTiles<Total, threads> tiles(n, plan, pacing, scratch);
//   tiles.for_each([&](const auto& tile) {
//     start_tile(tile.loads, shared_items, in, tile.first, tile.count);
//     tile.prefetch_ahead(in);
//     tile.loads.finish();
//     ...                                                 // work out this tile's total
//     tile.look_back.scan(total, holders, prefix, op);
//     ...
//   });
//
// If the host knows the count, the grid has a block for each tile. If the count lies on the device, the grid is at most
// what the GPU holds at once. Its blocks then choose the tiles that the host would have chosen for the real count, and
// take one after another until none is left. Which case holds is known at link time, so the other one costs nothing.
#pragma once

#include "kiln/device/block_copy.cuh"
#include "kiln/device/look_back.cuh"
#include "kiln/device/pacing.cuh"

namespace kiln {

// `Total` is what a tile passes on to the later ones, and `Threads` is the block's size.
template <class Total, int Threads>
class OrderedTiles {
 public:
  // Items [first, first + count), of which there is at least one.
  struct Tile {
    // Starts bringing a later tile of `in` into L2.
    template <class In>
    KILN_INLINE void prefetch_ahead(const In& in) const {
      kiln::prefetch_ahead(in, first, capacity, n, tiles_ahead);
    }

    Count first;
    int count;
    int capacity;  // the count of every tile but the last
    Count n;       // the items of the whole call
    int tiles_ahead;
    Loads<Threads>& loads;
    LookBack<Total, Threads>& look_back;
  };

  // `n` is the kernel's argument for a Size that is OnDevice. `plan` and `scratch` come from a Tiling.
  template <class Size>
  KILN_INLINE OrderedTiles(const Size& n, const TilePlan& plan, const Pacing& pacing, char* scratch)
      : on_device_(n.on_device()), n_(n), capacity_(plan.items), tiles_(gridDim.x), pacing_(pacing), scratch_(scratch) {
    if (!on_device_) return;
    const TileRule::Choice choice = plan.rule.choose(n_);
    capacity_ = choice.tile_units * plan.rule.unit;
    tiles_ = choice.tiles;
    if (tiles_ <= 1) scratch_ = nullptr;
  }

  // Whether there are no items. A compaction gets a block even then, to write its count, so it must test this before it
  // calls for_each(). Other kernels need not.
  KILN_INLINE bool empty() const { return n_ == 0; }

  // Calls `body(tile)` for each Tile that falls to this block, with a barrier between any two. The whole block calls
  // it, once.
  template <class Body>
  KILN_INLINE void for_each(Body body) const {
    if (on_device_) {
      if (blockIdx.x >= tiles_) return;
      zero_mailboxes();
    }
    __shared__ typename LookBack<Total, Threads>::Shared shared;
    Loads<Threads> loads;
#pragma unroll 1
    while (true) {
      LookBack<Total, Threads> look_back(shared, scratch_, tiles_);  // This takes the next ticket.
      if (on_device_ && look_back.tile() >= tiles_) return;
      stagger(look_back.tile(), tiles_, pacing_);
      const Count first = look_back.tile() * capacity_;
      body(Tile{first, items_before(n_, first, capacity_), capacity_, n_, pacing_.tiles_ahead, loads, look_back});
      if (!on_device_ || tiles_ <= gridDim.x) return;  // Every tile has a block of its own.
      __syncthreads();
    }
  }

 private:
  // With a count on the device, the host zeroes only the first kQuicklyZeroed bytes of scratch, so that a small count
  // does not pay for a large bound. If the real count needs more, the blocks zero the rest here. They take its chunks
  // by ticket, so none of them waits for a block that has not started.
  KILN_INLINE void zero_mailboxes() const {
    constexpr int kChunkWords = 1024;  // a few stores for each thread
    const Count words = (look_back_bytes(tiles_, sizeof(Total)) - kQuicklyZeroed) / 16;
    if (scratch_ == nullptr || words <= 0) return;
    const unsigned chunks = (words + kChunkWords - 1) / kChunkWords;
    auto* const counters = reinterpret_cast<LookBackCounters*>(scratch_);

    __shared__ unsigned chunk;
#pragma unroll 1
    while (true) {
      if (threadIdx.x == 0) chunk = atomicAdd(&counters->chunks_taken, 1);
      __syncthreads();
      if (chunk >= chunks) break;
      const Count first = Count(chunk) * kChunkWords;
      Word16* const memory = reinterpret_cast<Word16*>(scratch_ + kQuicklyZeroed) + first;
#pragma unroll 1
      for (int w = threadIdx.x; w < items_before(words, first, kChunkWords); w += Threads) memory[w] = Word16{};
      __syncthreads();
      if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(&counters->chunks_zeroed, 1);
      }
    }

    // Plain fences serve here, where cuda::atomic_ref would add a library unit to every look-back's link.
    if (threadIdx.x == 0) {
      const volatile unsigned& zeroed = counters->chunks_zeroed;
      while (zeroed < chunks) {
      }
      __threadfence();
    }
    __syncthreads();
  }

  bool on_device_;
  Count n_;
  int capacity_;
  unsigned tiles_;
  Pacing pacing_;
  char* scratch_;
};

}  // namespace kiln
