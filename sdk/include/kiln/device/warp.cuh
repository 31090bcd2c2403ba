// Warp collectives for any item and any operator. All 32 lanes must call each of them.
//
// They are not CUB's, for two reasons. cub::WarpScan calls the operator in every lane, even in those that hold no item,
// and Kiln promises that an operator sees only real items. And CUB's shuffles are templates of the item's type, so they
// cannot lie in a library unit, and each new shape would take a second longer to parse them. Sums of integers have
// neither trouble, and sums.cuh takes those from CUB.
#pragma once

#include "kiln/device/grid.cuh"

namespace kiln {

constexpr unsigned kAllLanes = 0xffffffff;

// The count for a `#pragma unroll`. Unrolling a loop over items of more than 64 bytes only slows the link.
constexpr int unroll_if_small(int item_size, int count) { return item_size <= 64 ? count : 1; }

// `first ? a : b`. That operator would choose between two addresses, and so force both items out of registers.
template <class T>
KILN_INLINE T pick(bool first, T a, T b) {
  if (!first) a = b;
  return a;
}

// The first of the lowest `Most` lanes for which `holds(lane)`, or `Most`.
template <int Most, class Test>
KILN_INLINE int first_lane(Test holds) {
  if constexpr (Most == 1) return holds(0) ? 0 : 1;
  return __ffs(__ballot_sync(kAllLanes, lane() >= Most || holds(lane()))) - 1;
}

// A fold that may still be empty. An operator comes with no identity, so there is no value to start from.
template <class T>
struct Partial {
  template <class Op>
  KILN_INLINE void append(const T& next, const Op& op) {
    value = filled ? op(value, next) : next;
    filled = true;
  }

  T value{};
  bool filled = false;
};

// Applies `shuffle`, which moves 32 bits, to each piece of an item.
template <class T, class Shuffle>
KILN_INLINE T shuffle_words(const T& item, Shuffle shuffle) {
  T result;
  if constexpr (!kLarge<T>) {
    using Piece = Word<widest(alignof(T), 4)>;
#pragma unroll
    for (int p = 0; p < sizeof(T) / sizeof(Piece); ++p) {
      reinterpret_cast<Piece*>(&result)[p] = shuffle(unsigned(reinterpret_cast<const Piece*>(&item)[p]));
    }
  } else {
    // A large item lies in local memory, so a loop takes it in the pieces that load fastest.
    using Piece = Word<widest(alignof(T), 8)>;
#pragma unroll 2
    for (int p = 0; p < sizeof(T) / sizeof(Piece); ++p) {
      const Piece piece = reinterpret_cast<const Piece*>(&item)[p];
      reinterpret_cast<Piece*>(&result)[p] = shuffle_words(piece, shuffle);
    }
  }
  return result;
}

// The item of the lane that is `distance` below this one. A lane that has none below it gets its own.
template <class T>
KILN_INLINE T from_lane_below(const T& item, int distance) {
  return shuffle_words(item, [&](unsigned piece) { return __shfl_up_sync(kAllLanes, piece, distance); });
}

template <class T>
KILN_INLINE T from_lane_above(const T& item, int distance) {
  return shuffle_words(item, [&](unsigned piece) { return __shfl_down_sync(kAllLanes, piece, distance); });
}

template <class T>
KILN_INLINE T from_lane(const T& item, int source) {
  return shuffle_words(item, [&](unsigned piece) { return __shfl_sync(kAllLanes, piece, source); });
}

// Gives lane 0 the fold of the items of the first `lanes` lanes, which are at most `Most`.
template <int Most = 32, class T, class Op>
KILN_INLINE T warp_fold(T item, int lanes, const Op& op) {
#pragma unroll unroll_if_small(sizeof(T), 5)
  for (int distance = 1; distance < Most; distance *= 2) {
    const T above = from_lane_above(item, distance);
    if (lane() + distance < lanes) item = op(item, above);
  }
  return item;
}

// The inclusive scan of the items of the first `lanes` lanes, which are at most `Most`.
template <int Most = 32, class T, class Op>
KILN_INLINE T warp_scan(T item, int lanes, const Op& op) {
#pragma unroll unroll_if_small(sizeof(T), 5)
  for (int distance = 1; distance < Most; distance *= 2) {
    const T below = from_lane_below(item, distance);
    if (lane() >= distance && lane() < lanes) item = op(below, item);
  }
  return item;
}

}  // namespace kiln
