// A block's fold of a range of any length, with its operands in order.
#pragma once

#include "kiln/device/fold.cuh"

namespace kiln {

// Gives lane 0 the fold of row 0 across the warp, then row 1, and so on. Lanes first trade rows in halves until each
// has just one, so the rows share their shuffles.
template <int Rows, class T, class Op>
KILN_INLINE T warp_fold_rows(T (&rows)[Rows], const Op& op) {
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
  T total = rows[0];
#pragma unroll unroll_if_small(sizeof(T), 5)
  for (int d = Rows; d < 32; d *= 2) {
    const T above = from_lane_above(total, d);
    if (lane() + d < 32) total = op(total, above);
  }
  return warp_fold<Rows>(total, Rows, op);
}

// At each step the block reads one stretch of memory. A warp takes `Rows` rows of 32 packs of it, or if items are wide,
// a thread takes `Rows` packs in a row. The warps' totals wait in shared memory until it is full.
template <int Threads, int Rows, class In>
class RangeFold {
  using Item = typename In::Item;
  using Pack = typename In::Pack;
  static constexpr int kWarps = Threads / 32;
  static constexpr int kRow = 32 * In::pack;
  static constexpr int kStep = kWarps * Rows * kRow;
  static constexpr bool kByRows = sizeof(Item) <= 32;
  static constexpr bool kStaged = !kByRows && !kLarge<Item>;
  static constexpr int kSlots = kByRows ? Threads : sizeof(Item) <= 128 ? 32 : kLarge<Item> ? kWarps + 1 : 7;

 public:
  struct Shared {
    Item slots[kSlots];
    Item warps[kWarps];
    alignas(128) char tile[kStaged ? kStep * sizeof(Item) : 1];
  };

  // Gives thread 0 the fold of items [first, end), of which there is at least one, from an input of `limit` items.
  // `first` is a multiple of the pack. The whole block calls it, and `shared` is free again after the next barrier.
  template <class Op>
  static KILN_INLINE Item fold(const In& in, Count first, Count end, Count limit, Shared& shared, const Op& op) {
    [[maybe_unused]] If<kStaged, Loads<Threads>, int> loads;
    int filled = 0;
#pragma unroll 1
    while (true) {
      int count = items_before(end, first, kStep);
      int warps = kByRows ? count / (Rows * kRow) : 0;
      Item part{};
      if (warps > 0) {
        count = warps * (Rows * kRow);
        const bool inside = first >= 16 && limit - first >= count + 16;
        const Count mine = first + warp() * (Rows * kRow) + lane() * In::pack;
        if constexpr (kByRows) {
          if (warp() < warps) part = fold_rows(in, mine, in.wide(first), inside, op);
        }
      } else {
        const int each = (count + Threads - 1) / Threads;
        const int holders = (count + each - 1) / each;
        part = fold_run(in, first, count, each, loads, shared, op);
        part = warp_fold(part, clamp(holders - 32 * warp(), 0, 32), op);
        warps = (holders + 31) / 32;
      }
      if (lane() == 0 && warp() < warps) shared.slots[filled + warp()] = part;
      filled += warps;
      first += count;
      if (first < end && filled + kWarps <= kSlots) continue;

      __syncthreads();
      if (threadIdx.x < filled) part = shared.slots[threadIdx.x];
      part = fold_threads<Threads>(part, filled, shared.warps, op);
      if (first >= end) return part;
      __syncthreads();
      if (threadIdx.x == 0) shared.slots[0] = part;
      filled = 1;
    }
  }

 private:
  // This thread's fold of its `each` items of a step, if it has any.
  template <class Op>
  static KILN_INLINE Item fold_run(const In& in, Count first, int count, int each, auto& loads, Shared& shared,
                                   const Op& op) {
    const int mine = threadIdx.x * each;
    Item part{};
    if constexpr (kStaged) {
      if (in.flat()) {
        auto* const tile = reinterpret_cast<Item*>(shared.tile);
        loads.start(tile, in.address(first), count);
        loads.finish();
        if (mine < count) part = fold_wide(tile + mine, min(each, count - mine), op);
        __syncthreads();
        return part;
      }
    }
    if (mine < count) part = fold_items(in, first + mine, min(each, count - mine), op);
    return part;
  }

  // `inside` says that 16 items on either side of the step may be read.
  template <class Op>
  static KILN_INLINE Item fold_rows(const In& in, Count first, bool wide, bool inside, const Op& op) {
    static_assert((Rows & (Rows - 1)) == 0);
    Item rows[Rows];
    const auto fold_packs = [&](auto load) {
      Pack packs[Rows];
#pragma unroll
      for (int r = 0; r < Rows; ++r) packs[r] = load(first + r * kRow);
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        rows[r] = packs[r].items[0];
#pragma unroll
        for (int k = 1; k < In::pack; ++k) rows[r] = op(rows[r], packs[r].items[k]);
      }
    };
    if (wide && !in.contiguous() && in.flat()) {
      const Item* const items = in.address(first);  // once, as a view's addresses are costly
      fold_packs([&](Count i) {
        Pack pack;
        copy_words(&pack, reinterpret_cast<const Pack*>(items + (i - first)));
        return pack;
      });
    } else if (wide) {
      fold_packs([&](Count i) { return in.load_pack(i); });
    } else if (kNarrow<In> && (In::pack >= 8 || !in.contiguous()) && inside && in.template wide<Reach::around>(first)) {
      fold_packs([&](Count i) { return in.template load_pack<Reach::around>(i); });
    } else {
#pragma unroll
      for (int r = 0; r < Rows; ++r) rows[r] = in[first + r * kRow];
#pragma unroll In::pack <= 4 ? 4 : 1
      for (int k = 1; k < In::pack; ++k) {
#pragma unroll
        for (int r = 0; r < Rows; ++r) rows[r] = op(rows[r], in[first + r * kRow + k]);
      }
    }
    return warp_fold_rows(rows, op);
  }
};

}  // namespace kiln
