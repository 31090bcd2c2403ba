// Warp collectives for any item. Unlike cub::WarpScan, they call the operator only on neighbours that both exist.
// All 32 lanes must call each of them.
#pragma once

#include <cub/util_ptx.cuh>

#include "kiln/device/grid.cuh"

namespace kiln {

constexpr unsigned kAllLanes = 0xffffffff;

// Unrolling is for small items. For others it only slows the link.
constexpr int unroll_if_small(int item_size, int count) { return item_size <= 64 ? count : 1; }

// By value, so that both stay in registers.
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

// A fold that may still be empty, since no identity is known.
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

template <class T, class Shuffle>
KILN_INLINE T shuffle_words(const T& item, Shuffle shuffle) {
  if constexpr (!kLarge<T>) {
    return shuffle(item);
  } else {
    using W = Word<widest(alignof(T), 8)>;
    T result;
#pragma unroll 2
    for (int w = 0; w < sizeof(T) / sizeof(W); ++w) {
      reinterpret_cast<W*>(&result)[w] = shuffle(reinterpret_cast<const W*>(&item)[w]);
    }
    return result;
  }
}

template <class T>
KILN_INLINE T from_lane_below(const T& item, int distance) {
  return shuffle_words(item, [&](const auto& part) { return cub::ShuffleUp<32>(part, distance, 0, kAllLanes); });
}

template <class T>
KILN_INLINE T from_lane_above(const T& item, int distance) {
  return shuffle_words(item, [&](const auto& part) { return cub::ShuffleDown<32>(part, distance, 31, kAllLanes); });
}

template <class T>
KILN_INLINE T from_lane(const T& item, int source) {
  return shuffle_words(item, [&](const auto& part) { return cub::ShuffleIndex<32>(part, source, kAllLanes); });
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
