// One tile's part in a scan of segments whose items are neighbours. It is plugins/scan with a bitmap of the segments'
// heads, so its speed hardly depends on their lengths. Each thread owns a strip of the tile: some positions in a row.
//
//   1. The tile is loaded into shared memory, and meanwhile the block finds its heads.
//   2. Each thread folds its strip, from the last head in it.
//   3. A decoupled look-back tells each thread the total of the segment that is still open before its strip.
//   4. Each thread scans its strip from there, in place, and the tile is stored.
//
// Items that are too large for a tile in shared memory are not `staged` there. Steps 2 and 4 each read them from `in`.
#pragma once

#include "initial_value.hpp"
#include "kiln/device/ordered_tiles.cuh"
#include "kiln/device/tile.cuh"
#include "tile_heads.cuh"

namespace segment_scan {

using constant::pack, constant::staged;

// What some positions in a row pass on to the later ones.
template <class Item>
struct Carry {
  Item open;          // the fold of the items from the last head on, or of them all if there is no head
  unsigned restarts;  // whether they have a head or end in a gap, so that nothing before them matters
};

template <class In, class Size>
using RowTiles = OrderedTiles<Carry<typename In::Item>, threads, Size>;

// The lowest index among the items at positions [first, first + count) of `n`.
KILN_INLINE Count lowest_index(Count first, int count, Count n, bool reverse) {
  return reverse ? n - first - count : first;
}

// Starts bringing a later tile of `in` into L2. If there is one, this tile is a full one.
template <class In, class Tile>
KILN_INLINE void prefetch_later_tile(const In& in, const Tile& tile, bool reverse) {
  const Count first = tile.first + Count(tile.tiles_ahead) * tile.count;
  if (threadIdx.x != 0 || first >= tile.n) return;
  const int count = items_before(tile.n, first, tile.count);
  const Count lowest = lowest_index(first, count, tile.n, reverse);
  in.prefetch(lowest, lowest + count);
}

// `Tile` comes from RowTiles. The whole block makes one of these, and calls run().
template <class In, class Out, class Tile>
class TileScan {
  using Item = typename In::Item;
  static_assert(sizeof(Carry<Item>) == constant::carry_size);

 public:
  KILN_INLINE TileScan(const Tile& tile, const In& in, const Out& out, const arg::op& op, bool exclusive, bool reverse)
      : tile_(tile), in_(in), out_(out), op_(op), exclusive_(exclusive), reverse_(reverse) {
    lowest_ = lowest_index(tile.first, tile.count, tile.n, reverse);
    strip_ = unsigned(tile.capacity) / threads;
    begin_ = min(int(threadIdx.x) * strip_, tile.count);
    end_ = min(begin_ + strip_, tile.count);
    // The tile lies in shared memory in the order of its indices, and with the same misalignment as the input, so that
    // loading it needs no shifts.
    const int skew = -items_before_pack<pack>(in, lowest_) & (pack - 1);
    items_ = dynamic_shared<Item>() + skew;
    unaligned_ = (reverse ? skew + tile.count : -skew) & (pack - 1);
  }

  // `find_heads()` fills in the bitmaps and returns their TileHeads. It needs no barrier at its end unless the tile has
  // gaps. `segment_at(p)` is the number of the segment whose head is at position p, and is needed only with `inits`.
  template <class Inits, class FindHeads, class SegmentAt>
  KILN_INLINE void run(const arg::init& init, const Inits& inits, FindHeads find_heads, SegmentAt segment_at) {
    const auto init_at = [&](int p) { return initial_value(init, inits, Inits::present ? segment_at(p) : 0); };
    load(find_heads);

    // Reading a segment's own initial value takes long, and in the loops below a warp would wait for each in turn. So
    // all its lanes first fold theirs into their heads.
    constexpr bool kFoldsInitsFirst = Inits::present && staged;
    if constexpr (kFoldsInitsFirst) {
      heads_.for_each(begin_, end_, [&](int p) { items_[place(p)] = op_(init_at(p), items_[place(p)]); });
    }
    const bool starts_from_init = Inits::present ? !kFoldsInitsFirst : bool(init);

    const int last_head = heads_.last(begin_, end_);
    const bool ends_in_segment = begin_ < end_ && !heads_.in_gap(end_ - 1);
    Carry<Item> carry{.restarts = last_head >= 0 || !ends_in_segment};
    if (ends_in_segment) {
      const int first = max(last_head, begin_);
      carry.open = item_at(first);
      if (last_head >= 0 && starts_from_init) carry.open = op_(init_at(first), carry.open);
      walk</*Writes=*/false>(first + 1, /*gaps=*/false,
                             [&](Item& item, bool, int) { carry.open = op_(carry.open, item); });
    }

    // If nothing comes before a strip, it starts with a head or a gap, and the operator never sees this value.
    Item running = look_back(carry);
    if (begin_ < end_ && (last_head >= 0 || !heads_.in_gap(begin_))) {
      walk</*Writes=*/true>(begin_, heads_.has_gaps, [&](Item& item, bool head, int p) {
        if (head && starts_from_init) running = init_at(p);
        const Item before = running;
        running = head && !starts_from_init ? item : op_(before, item);
        item = exclusive_ ? before : running;
      });
    }

    if constexpr (kFoldsInitsFirst) {
      if (exclusive_) heads_.for_each(begin_, end_, [&](int p) { items_[place(p)] = init_at(p); });
    }
    if constexpr (staged) store();
  }

 private:
  // Where the item at position p lies among the tile's.
  KILN_INLINE int place(int p) const { return reverse_ ? tile_.count - 1 - p : p; }
  KILN_INLINE Item item_at(int p) const { return staged ? items_[place(p)] : in_[lowest_ + place(p)]; }

  // Plain memory is copied whole. Any other input may have an operator, which must not see the items in a gap.
  template <class FindHeads>
  KILN_INLINE void load(FindHeads& find_heads) {
    if (staged && in_.flat()) tile_.loads.start(items_, in_.address(lowest_), tile_.count);
    if (staged) prefetch_later_tile(in_, tile_, reverse_);
    heads_ = find_heads();
    if (staged && !in_.flat()) {
      if (heads_.has_gaps) {
        for_covered([&](int i) { items_[i] = in_[lowest_ + i]; });
      } else {
        gather_tile<threads>(items_, in_, lowest_, tile_.count);
      }
    }
    tile_.loads.finish();
  }

  KILN_INLINE void store() const {
    if (!heads_.has_gaps) return store_tile<threads, kStorePieceBytes>(out_, lowest_, items_, tile_.count);
    __syncthreads();
    for_covered([&](int i) { out_.store(lowest_ + i, items_[i]); });
  }

  // The block calls `visit(place)` for each item that lies in a segment.
  template <class Visit>
  KILN_INLINE void for_covered(Visit visit) const {
#pragma unroll unroll_if_small(sizeof(Item) * 8, 4)
    for (int p = threadIdx.x; p < tile_.count; p += threads) {
      if (!heads_.in_gap(p)) visit(place(p));
    }
  }

  // Takes what this thread's strip passes on, and gives the total of the segment that is open before the strip.
  KILN_INLINE Item look_back(const Carry<Item>& carry) const {
    const auto join = [&](const Carry<Item>& a, Carry<Item> b) {
      if (!b.restarts) b = {op_(a.open, b.open), a.restarts};
      return b;
    };
    Partial<Carry<Item>> before;
    tile_.look_back.scan(carry, (tile_.count + strip_ - 1) / strip_, before, join);
    return before.value.open;
  }

  // Calls `visit(item, is_head, position)` for the items of this thread's strip from position `p` on, in order. With
  // `gaps`, it skips those that lie in no segment.
  //
  //   | unaligned single items | whole packs | more single items |
  //
  // The outer loop goes round twice, so that both kinds of single items share one inlined copy of `visit`. With `gaps`
  // all items are single, which spares the packs a test.
  template <bool Writes, class Visit>
  KILN_INLINE void walk(int p, bool gaps, Visit visit) const {
    int singles_end = staged && !gaps ? min(p + ((unaligned_ - p) & (pack - 1)), end_) : end_;
#pragma unroll 1
    while (true) {
#pragma unroll 1
      for (; p < singles_end; ++p) {
        if (gaps && heads_.in_gap(p)) continue;
        Item item = item_at(p);
        visit(item, heads_.is_head(p), p);
        if (Writes && staged) items_[place(p)] = item;
        if (Writes && !staged) out_.store(lowest_ + place(p), item);
      }
      if (!staged || p == end_) return;
      if constexpr (staged) walk_packs<Writes>(p, visit);
      singles_end = end_;
    }
  }

  // It moves `p` past all the whole packs, and takes their head bits 32 at a time.
  template <bool Writes, class Visit>
  KILN_INLINE void walk_packs(int& p, Visit& visit) const {
    using Packed = Pack<Item, pack>;
    const int packs_end = p + ((end_ - p) & -int(pack));
    auto* at = reinterpret_cast<Packed*>(items_ + place(reverse_ ? p + pack - 1 : p));
#pragma unroll 1
    while (p < packs_end) {
      unsigned bits = heads_.bits_from(p);
      const int stop = min(p + 32, packs_end);
#pragma unroll unroll_if_small(sizeof(Packed) * 4, 2)
      for (; p < stop; p += pack, bits >>= pack, at += reverse_ ? -1 : 1) {
        Packed held;
        BankOrder<Packed>::load(held, at);
#pragma unroll
        for (int k = 0; k < pack; ++k) visit(held.items[reverse_ ? pack - 1 - k : k], bits >> k & 1, p + k);
        if constexpr (Writes) BankOrder<Packed>::store(at, held);
      }
    }
  }

  const Tile& tile_;
  const In& in_;
  const Out& out_;
  const arg::op& op_;
  bool exclusive_;
  bool reverse_;
  Count lowest_;  // the index of items_[0]
  int strip_;     // the length of a full strip
  int begin_;     // This thread's strip is positions [begin_, end_) of the tile.
  int end_;
  int unaligned_;  // the positions before a strip's first aligned pack
  Item* items_;
  TileHeads heads_;
};

}  // namespace segment_scan
