// A block's fold of a range of any length, with its operands in order. fold.cuh says why this is not cub::BlockReduce.
//
// The block walks along the range one tile at a time. Each warp folds its part of the tile and leaves the total in a
// slot in shared memory. Only when the slots are full, or the range ends, does the block synchronise and fold them.
//
// Items of up to 32 bytes go from global memory straight to registers, in a warp-striped arrangement of packs, so that
// every load is vectorised and coalesced. A row is one pack for each lane. With two rows for each warp, a tile is:
//
//   | warp 0, row 0 | warp 0, row 1 | warp 1, row 0 | warp 1, row 1 | ...
//     lanes 0..31     lanes 0..31     lanes 0..31     lanes 0..31
//
// Heavier items would take too many shuffles that way. They use a blocked arrangement, in which each thread folds
// neighbouring items, and the tile passes through shared memory to keep the loads coalesced. The end of a range that
// is too short for one warp's rows is blocked as well.
//
//   | thread 0 | thread 1 | thread 2 | ...
#pragma once

#include "kiln/device/block_copy.cuh"
#include "kiln/device/fold.cuh"

namespace kiln {

// Each lane holds one item of each row. This gives lane 0 the fold of row 0 across the warp, then row 1, and so on.
// Folding each row by itself would take five shuffles a row, so the rows share theirs.
template <int Rows, class T, class Op>
KILN_INLINE T warp_fold_rows(T (&rows)[Rows], const Op& op) {
  // Lanes `d` apart trade half of their rows, and each folds the half that it keeps. In the end, lane i holds the fold
  // of row i % Rows over its group of `Rows` lanes.
#pragma unroll
  for (int d = 1; d < Rows; d *= 2) {
    const bool upper = lane() & d;
#pragma unroll
    for (int r = 0; r < Rows; r += 2 * d) {
      const T kept = pick(upper, rows[r + d], rows[r]);
      const T received = from_lane(pick(upper, rows[r], rows[r + d]), lane() ^ d);
      rows[r] = op(pick(upper, received, kept), pick(upper, kept, received));
    }
  }
  // Folding across the groups leaves the total of row i in lane i.
  T total = rows[0];
#pragma unroll unroll_if_small(sizeof(T), 5)
  for (int d = Rows; d < 32; d *= 2) {
    const T above = from_lane_above(total, d);
    if (lane() + d < 32) total = op(total, above);
  }
  return warp_fold<Rows>(total, Rows, op);
}

// A tile has `Rows` packs for each of the block's `Threads` threads. kiln::fold_rows() chooses `Rows` on the host.
template <int Threads, int Rows, class In>
class RangeFold {
  using Item = typename In::Item;
  using Pack = typename In::Pack;
  static constexpr int kWarps = Threads / 32;
  static constexpr int kRowItems = 32 * In::pack;
  static constexpr int kWarpItems = Rows * kRowItems;
  static constexpr bool kStriped = sizeof(Item) <= 32;
  // Whether a blocked tile passes through shared memory. Large items do not fit there, and are read where they lie.
  static constexpr bool kStaged = !kStriped && !kLarge<Item>;

  // More slots mean fewer barriers, but heavy items must leave most of shared memory to the tile. There is always room
  // for one tile's totals after the total so far.
  static constexpr int slot_count() {
    if (kStriped) return Threads;
    if (sizeof(Item) <= 128) return 32;
    return kLarge<Item> ? kWarps + 1 : 7;
  }

 public:
  static constexpr int kTileItems = kWarps * kWarpItems;

  struct Shared {
    Item slots[slot_count()];
    Item warps[kWarps];
    alignas(128) char tile[kStaged ? kTileItems * sizeof(Item) : 1];
  };

  // Gives thread 0 the fold of items [first, end), of which there is at least one, from an input of `limit` items.
  // `first` is a multiple of the pack. The whole block calls it, and `shared` is free again after the next barrier.
  template <class Op>
  static KILN_INLINE Item fold(const In& in, Count first, Count end, Count limit, Shared& shared, const Op& op) {
    int filled = 0;  // The number of slots that hold a total.
#pragma unroll 1
    while (true) {
      // The first `warps` warps each fold a part of the next `count` items.
      int count = items_before(end, first, kTileItems);
      int warps = kStriped ? count / kWarpItems : 0;
      Item total{};
      if (warps > 0) {
        count = warps * kWarpItems;
        const bool has_margins = first >= kMargin && limit - first >= count + kMargin;
        const Count mine = first + warp() * kWarpItems + lane() * In::pack;
        if constexpr (kStriped) {
          if (warp() < warps) total = fold_striped(in, mine, in.wide(first), has_margins, op);
        }
      } else {
        const int per_thread = (count + Threads - 1) / Threads;
        const int holders = (count + per_thread - 1) / per_thread;
        total = fold_blocked(in, first, count, per_thread, shared, op);
        total = warp_fold(total, clamp(holders - 32 * warp(), 0, 32), op);
        warps = (holders + 31) / 32;
      }
      if (lane() == 0 && warp() < warps) shared.slots[filled + warp()] = total;
      filled += warps;
      first += count;
      if (first < end && filled + kWarps <= slot_count()) continue;

      // The block folds the slots. If the range goes on, their total becomes the first slot.
      __syncthreads();
      if (threadIdx.x < filled) total = shared.slots[threadIdx.x];
      total = fold_threads<Threads>(total, filled, shared.warps, op);
      if (first >= end) return total;
      __syncthreads();
      if (threadIdx.x == 0) shared.slots[0] = total;
      filled = 1;
    }
  }

 private:
  // A misaligned pack is cut from the aligned words around it, which reach at most this many items to either side.
  static constexpr int kMargin = 16;

  // This thread's fold of its `per_thread` neighbouring items among the `count` from `first` on, if it has any.
  template <class Op>
  static KILN_INLINE Item fold_blocked(const In& in, Count first, int count, int per_thread, Shared& shared,
                                       const Op& op) {
    const int mine = threadIdx.x * per_thread;
    Item total{};
    if constexpr (kStaged) {
      if (in.flat()) {
        auto* const tile = reinterpret_cast<Item*>(shared.tile);
        Loads<Threads> loads;
        loads.start(tile, in.address(first), count);
        loads.finish();
        loads.release();
        if (mine < count) total = fold_array(tile + mine, min(per_thread, count - mine), op);
        __syncthreads();
        return total;
      }
    }
    if (mine < count) total = fold_items(in, first + mine, min(per_thread, count - mine), op);
    return total;
  }

  // Gives lane 0 the fold of the warp's rows. This lane's first pack starts at item `first`. `aligned` says that packs
  // can be loaded as they lie, and `has_margins` that kMargin items on either side of the tile may be read.
  template <class Op>
  static KILN_INLINE Item fold_striped(const In& in, Count first, bool aligned, bool has_margins, const Op& op) {
    static_assert((Rows & (Rows - 1)) == 0);
    Item rows[Rows];
    const auto fold_packs = [&](auto load) {
      Pack packs[Rows];
#pragma unroll
      for (int r = 0; r < Rows; ++r) packs[r] = load(first + r * kRowItems);
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        rows[r] = packs[r].items[0];
#pragma unroll
        for (int k = 1; k < In::pack; ++k) rows[r] = op(rows[r], packs[r].items[k]);
      }
    };
    // Shifting a misaligned pack into place pays only if loading its items one by one would be costly.
    const bool worth_shifting = kNarrow<In> && (In::pack >= 8 || !in.contiguous());

    if (aligned && !in.contiguous() && in.flat()) {
      // This is a view whose items happen to lie side by side. Its addresses are costly, so only one is computed.
      const Item* const items = in.address(first);
      fold_packs([&](Count i) {
        Pack pack;
        copy_words(&pack, reinterpret_cast<const Pack*>(items + (i - first)));
        return pack;
      });
    } else if (aligned) {
      fold_packs([&](Count i) { return in.load_pack(i); });
    } else if (worth_shifting && has_margins && in.template wide<Reach::around>(first)) {
      fold_packs([&](Count i) { return in.template load_pack<Reach::around>(i); });
    } else {
      // The items are loaded one by one, and grouped just as in a pack.
#pragma unroll
      for (int r = 0; r < Rows; ++r) rows[r] = in[first + r * kRowItems];
#pragma unroll In::pack <= 4 ? 4 : 1
      for (int k = 1; k < In::pack; ++k) {
#pragma unroll
        for (int r = 0; r < Rows; ++r) rows[r] = op(rows[r], in[first + r * kRowItems + k]);
      }
    }
    return warp_fold_rows(rows, op);
  }
};

}  // namespace kiln
