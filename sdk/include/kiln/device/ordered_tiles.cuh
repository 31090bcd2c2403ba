// The frame of a kernel whose tiles depend on the earlier ones, such as a scan or a compaction. It gives each block its
// tiles, together with what they all need: a Loads, a LookBack, and pacing. Its host side is kiln::Tiling.
//
//   const OrderedTiles<Total, threads, arg::n> tiles(n, plan, pacing, scratch);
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
// take one after another until none is left. Which case holds is known at compile time, so the other one costs nothing.
#pragma once

#include "kiln/device/block_copy.cuh"
#include "kiln/device/look_back.cuh"
#include "kiln/device/pacing.cuh"

namespace kiln {

// `Total` is what a tile passes on to the later ones, `Threads` is the block's size, and `Size` is the type of the
// kernel's argument for a Size that is OnDevice.
template <class Total, int Threads, class Size>
class OrderedTiles {
  static constexpr bool kOnDevice = Size::on_device();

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

  // `plan` and `scratch` come from a Tiling.
  KILN_INLINE OrderedTiles(const Size& n, const TilePlan& plan, const Pacing& pacing, char* scratch)
      : cut_{n, scratch, plan.items, gridDim.x}, rule_(plan.rule), pacing_(pacing) {}

  // Whether there are no items. A compaction gets a block even then, to write its count, so it must test this before it
  // calls for_each(). Other kernels need not.
  KILN_INLINE bool empty() const { return cut_.n == 0; }

  // Calls `body(tile)` for each Tile that falls to this block, with a barrier between any two. The whole block calls
  // it, once.
  template <class Body>
  KILN_INLINE void for_each(Body body) const {
    if constexpr (kOnDevice) {
      // The cut stays in shared memory, and each tile reads it anew. In registers it would crowd out the body's values.
      __shared__ Cut cut;
      if (threadIdx.x == 0) cut = cut_real_count();
      __syncthreads();
      if (blockIdx.x >= cut.tiles) return;
      zero_mailboxes(cut);
#pragma unroll 1
      while (take_tile(cut, body) && cut.tiles > gridDim.x) {
      }
    } else {
      take_tile(cut_, body);
    }
  }

 private:
  // How the items are cut into tiles.
  struct Cut {
    Count n;
    char* scratch;  // null for a single tile
    int capacity;
    unsigned tiles;
  };

  KILN_INLINE Cut cut_real_count() const {
    const TileRule::Choice choice = rule_.choose(cut_.n);
    return {cut_.n, choice.tiles > 1 ? cut_.scratch : nullptr, choice.tile_units * rule_.unit, unsigned(choice.tiles)};
  }

  // Takes the next ticket, and calls `body` for its tile. It returns false if there is no such tile.
  template <class Body>
  KILN_INLINE bool take_tile(const Cut& cut, Body& body) const {
    __shared__ typename LookBack<Total, Threads>::Shared shared;
    Loads<Threads> loads;
#if __CUDA_ARCH__ < 900
    if (kOnDevice) __syncthreads();  // From sm_90, making the Loads is the barrier between two tiles.
#endif
    LookBack<Total, Threads> look_back(shared, cut.scratch, cut.tiles);
    if (kOnDevice && look_back.tile() >= cut.tiles) return false;
    stagger(look_back.tile(), cut.tiles, pacing_);
    const Count first = look_back.tile() * cut.capacity;
    const int count = items_before(cut.n, first, cut.capacity);
    body(Tile{first, count, cut.capacity, cut.n, pacing_.tiles_ahead, loads, look_back});
    if (kOnDevice) loads.release();
    return true;
  }

  // With a count on the device, the host zeroes only the first kQuicklyZeroed bytes of scratch, so that a small count
  // does not pay for a large bound. If the real count needs more, the blocks zero the rest here. They take its chunks
  // by ticket, so none of them waits for a block that has not started.
  static KILN_INLINE void zero_mailboxes(const Cut& cut) {
    constexpr int kChunkWords = 1024;  // a few stores for each thread
    const Count words = (look_back_bytes(cut.tiles, sizeof(Total)) - kQuicklyZeroed) / 16;
    if (cut.scratch == nullptr || words <= 0) return;
    const unsigned chunks = (words + kChunkWords - 1) / kChunkWords;
    auto* const counters = reinterpret_cast<LookBackCounters*>(cut.scratch);

    __shared__ unsigned chunk;
#pragma unroll 1
    while (true) {
      if (threadIdx.x == 0) chunk = atomicAdd(&counters->chunks_taken, 1);
      __syncthreads();
      if (chunk >= chunks) break;
      const Count first = Count(chunk) * kChunkWords;
      Word16* const memory = reinterpret_cast<Word16*>(cut.scratch + kQuicklyZeroed) + first;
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

  Cut cut_;  // With a count on the device, its tiles are not yet those of the real count.
  TileRule rule_;
  Pacing pacing_;
};

}  // namespace kiln
