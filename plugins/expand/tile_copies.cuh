// Finds the item behind each copy of a tile, with no search.
//
// An item whose count is not 0 is a source, and its first copy is a head. A block lists the tile's sources, and marks
// the heads in a bitmap. The number of heads up to a copy is then the place of its source in the list.
//
//   counts    2  0  3  1
//   sources   {index 0, head 0}  {index 2, head 2}  {index 3, head 5}
//   heads     1  0  1  0  0  1
//
// Copy 4 has two heads at or before it, so it comes from the second source. That is item 2, and the rank is 4 - 2.
#pragma once

#include "kiln/device/kept_bits.cuh"
#include "kiln/device/tile.cuh"
#include "layout.hpp"

using namespace kiln;
using namespace kiln::expansion;
using constant::holds_items, constant::threads;
using Item = arg::in::Item;
using Unsigned = unsigned long long;

KILN_INLINE arg::counts::Item* tile_counts() { return dynamic_shared<arg::counts::Item>(); }

// Reports a fault unless a number of copies is from 0 to `room`.
KILN_INLINE void check_copies(Unsigned copies, Count room) {
  KILN_CHECK(copies <= room, "a count is negative, or the output is too short for the sum of the counts");
}

// The prefix sums of the counts in tile_counts(). Each thread owns a strip of those: some of them in a row.
class TileCopies {
 public:
  // The whole block constructs it, for a tile of `count` items. It holds barriers.
  KILN_INLINE TileCopies(int count, Count capacity) {
    // A strip's length is odd, so that neighbouring threads meet no bank conflicts.
    const int strip = (count + threads - 1U) / threads | 1;
    begin_ = threadIdx.x * strip;
    end_ = min(begin_ + strip, count);

    using Bits = Word<sizeof(arg::counts::Item)>;
    Unsigned copies = 0;
    arg::counts::Item all_bits = 0;
    int sources = 0;
#pragma unroll 4
    for (int i = begin_; i < end_; ++i) {
      const arg::counts::Item own = tile_counts()[i];
      copies += Bits(own);
      all_bits |= own;
      sources += own != 0;
    }
    // A count that is negative, or so large that the sum has wrapped around, shows in the highest bits. No capacity has
    // one of those.
    check_copies(copies | Unsigned(all_bits) >> 56 << 56, capacity);
    own_copies_ = copies;
    copies_ = block_exclusive_sum<threads>(Count(copies));
    sources_ = block_exclusive_sum<threads>(sources);
    check_copies(copies_.total, capacity);
  }

  KILN_INLINE Count total() const { return copies_.total; }
  KILN_INLINE int sources() const { return sources_.total; }

  // Calls `visit(source, index, head, end)` for each source in this thread's strip, with its number in the tile and
  // the range of its copies. Those are counted from the tile's copy number `start`, as integers of type `Place`. It
  // skips a strip that has none of the `size` copies from there on.
  template <class Place, class Visit>
  KILN_INLINE void for_own_sources(Count start, int size, Visit visit) const {
    Place head = copies_.before - start;
    if (own_copies_ == 0 || head >= size || head + Place(own_copies_) <= 0) return;
    int source = sources_.before;
#pragma unroll 2
    for (int i = begin_; i < end_; ++i) {
      const Place count = tile_counts()[i];
      if (count != 0) visit(source++, i, head, head + count);
      head += count;
    }
  }

 private:
  int begin_;
  int end_;
  Count own_copies_;  // of this thread's strip
  PrefixSumOf<Count> copies_;
  PrefixSum sources_;
};

// What the operator is given for one copy.
struct Copy {
  Item item;
  Count rank;
};

// `size` copies of a tile, from its copy number `start` on. They are all of them if the window is `Whole`. Otherwise
// the first source may have had copies before the window, and its head is taken to be the window's first copy.
template <bool Whole>
class Window {
 public:
  // `first_item` is where the tile starts in the input.
  KILN_INLINE Window(const Layout& layout, Count first_item, Count start, int size)
      : heads_(dynamic_shared<char>(layout.heads), size),
        sources_(dynamic_shared<Source>(layout.sources)),
        items_(dynamic_shared<Item>(layout.items)),
        first_item_(first_item),
        start_(start) {}

  KILN_INLINE int size() const { return heads_.items(); }

  // Lists the sources, marks the heads, and loads the sources' items. The whole block calls it, and may use the other
  // functions after the next barrier.
  KILN_INLINE void prepare(const TileCopies& copies, const arg::in& in) {
    __shared__ Count first_rank;
    __shared__ int first_source;
    heads_.clear<threads>();
    __syncthreads();
    copies.for_own_sources<If<Whole, int, Count>>(start_, size(), [&](int source, int index, auto head, auto end) {
      if constexpr (!Whole) {
        if (end <= 0 || head >= size()) return;
        if (head <= 0) first_source = source, first_rank = -head, head = 0;
      }
      sources_[source] = {static_cast<unsigned short>(index), static_cast<unsigned short>(head)};
      heads_.set(head);
    });
    __syncthreads();
    if constexpr (!Whole) sources_ += first_source, first_rank_ = first_rank;
    heads_.build_index<threads>();

    if constexpr (holds_items) {
      constexpr int kBatch = sizeof(Item) <= 8 ? 6 : 3;  // A block then loads a full tile in about two rounds.
      in_full_batches<threads, kBatch>(
          threadIdx.x, heads_.kept(), [&](int source) { return in[first_item_ + sources_[source].index]; },
          [&](int source, const Item& item) { store_item(items_, source, item); });
    }
  }

  // The number of copy i's source, counted from the window's first.
  KILN_INLINE int source_of(int i) const { return heads_.kept_through(i) - 1; }
  // Bit k says whether copy i + k is a head.
  KILN_INLINE unsigned heads_from(int i) const { return heads_.bits_from(i); }

  KILN_INLINE Copy copy(int i, int source, const arg::in& in) const {
    const Count rank = i - sources_[source].head + (!Whole && source == 0 ? first_rank_ : 0);
    if constexpr (holds_items) return {load_item(items_, source), rank};
    return {in[first_item_ + sources_[source].index], rank};
  }

 private:
  KeptBits heads_;
  Source* sources_;
  Item* items_;  // one for each source
  Count first_item_;
  Count start_;
  Count first_rank_ = 0;
};
