// A scan across all the threads of a grid, in one pass.
//
// Tiles post their totals to a tree with 32 children a node. A tile's prefix is, for each digit of its number in base
// 32, the fold of the elder siblings at that level. One warp fetches each level. The grouping is fixed by the tile's
// number, so floats give the same bits on every run, and no tile waits for another's prefix, so there is no chain.
#pragma once

#include "kiln/device/mailbox.cuh"
#include "kiln/device/warp.cuh"

namespace kiln {

// Each block takes one tile. `scratch` comes from kiln::look_back_scratch, and is null for a grid of one block.
template <class T, int Threads>
class LookBack {
  static constexpr int kWarps = Threads / 32;
  static constexpr int kLevels = 7;

 public:
  struct Shared {
    T warps[kWarps];
    T levels[kLevels];
    unsigned tile;
  };

  // Tiles go out by ticket, so those before this one have started, whatever order the GPU runs blocks in.
  KILN_INLINE LookBack(Shared& shared, char* scratch) : shared_(shared), scratch_(scratch) {
    if (scratch == nullptr) return;
    if (threadIdx.x == 0) shared.tile = atomicAdd(reinterpret_cast<unsigned*>(scratch), 1);
    __syncthreads();
    tile_ = shared.tile;
  }

  KILN_INLINE Count tile() const { return tile_; }

  // The first `holders` threads, at least one, each bring a total. For each of those, appends to `prefix` all the
  // totals before its own, in this tile and the earlier ones. The whole block calls it, once.
  template <class Op>
  KILN_INLINE void scan(const T& total, int holders, Partial<T>& prefix, const Op& op) {
    const int lanes = clamp(holders - 32 * warp(), 0, 32);
    const T through_lane = warp_scan(total, lanes, op);
    if (lane() == lanes - 1) shared_.warps[warp()] = through_lane;
    const T before_lane = from_lane_below(through_lane, 1);
    __syncthreads();

    const int warps = (holders + 31) / 32;
    if (warp() == 0) {
      const T through_warp = warp_scan<kWarps>(shared_.warps[lane() < warps ? lane() : 0], warps, op);
      __syncwarp();
      if (lane() < warps) shared_.warps[lane()] = through_warp;
      __syncwarp();
    }
    exchange(shared_.warps[warps - 1], op);

    if (threadIdx.x >= holders) return;
    append_earlier_tiles(prefix, op);
    if (warp() > 0) prefix.append(shared_.warps[warp() - 1], op);
    if (lane() > 0) prefix.append(before_lane, op);
  }

  // For a block that scans within itself: instead of `scan`, it passes the tile's total, which thread 0 holds.
  template <class Op>
  KILN_INLINE void exchange(const T& tile_total, const Op& op) {
    if (scratch_ != nullptr) post_and_fetch(tile_total, op);
    __syncthreads();
  }

  // In any thread, after `scan` or `exchange`.
  template <class Op>
  KILN_INLINE void append_earlier_tiles(Partial<T>& prefix, const Op& op) const {
#pragma unroll 1
    for (int level = (31 - __clz(tile_ | 1)) / 5; level >= 0; --level) {
      if ((tile_ >> 5 * level) % 32 != 0) prefix.append(shared_.levels[level], op);
    }
  }

 private:
  // Posts this tile's total, and those of the groups that it completes, and fetches the elder siblings at each level.
  template <class Op>
  KILN_INLINE void post_and_fetch(const T& tile_total, const Op& op) {
    Mailboxes<T> boxes{scratch_ + kTicketBytes, look_back_stride(gridDim.x, sizeof(T))};
    T total{};
    if (threadIdx.x == 0) total = tile_total;
    // Warp 0 takes the levels whose totals others wait for, so that posting them never waits on a higher level.
    bool posts = true;
    unsigned nodes = gridDim.x;
#pragma unroll 1
    for (unsigned level = 0, node = tile_; node != 0 || posts; ++level, node /= 32) {
      if (posts && threadIdx.x == 0) boxes.post(node, total);
      const int elders = node % 32;
      posts &= elders == 31;
      if (elders > 0 && warp() == (posts ? 0 : level % kWarps)) {
        T elder{};
        if (lane() < elders) elder = boxes.wait(node - elders + lane());
        elder = warp_fold(elder, elders, op);
        if (lane() == 0) shared_.levels[level] = elder;
        if (lane() == 0 && posts) total = op(elder, total);
      }
      boxes = boxes.after(nodes);
      nodes /= 32;
    }
  }

  Shared& shared_;
  char* scratch_;
  unsigned tile_ = 0;
};

}  // namespace kiln
