// One level of merging in shared memory. The levels of a tile go back and forth between its two sides.
#pragma once

#include "records.cuh"

namespace sorting {

// A thread's share of the merge of [a, a_end) and [b, b_end): `count` records from number `rank` on, which go to `to`.
struct Share {
  int a, a_end;
  int b, b_end;
  int rank;
  int count;
  int to;
};

// Merges from a point between two records of the result, forwards or backwards. This is most of the sort's time, so it
// counts in shared-memory addresses, and each step has one load, from whichever run it took from. It may load the
// record just outside a run, but never compares it.
template <bool Forward>
class Cursor {
  static constexpr int kStep = Forward ? sizeof(Key) : -int(sizeof(Key));

 public:
  KILN_INLINE Cursor(const Share& share, int a, int b, int to)
      : a_(address(a)),
        b_(address(b)),
        a_stop_(address(Forward ? share.a_end : share.a)),
        b_stop_(address(Forward ? share.b_end : share.b)),
        key_a_(*key_at(a_)),
        key_b_(*key_at(b_)),
        keys_(shared_keys() + to - !Forward),
        values_(shared_values() + to - !Forward) {}

  // Of equal keys, the first run's goes first.
  KILN_INLINE Record take(const Less& less) {
    // In this form, with no short circuit, a cheap comparison is done without a branch.
    bool b_less = false;
    const bool a_done = a_ == a_stop_;
    const bool b_done = b_ == b_stop_;
    if (!a_done & !b_done) b_less = less(key_b_, key_a_);
    const bool take_b = Forward ? b_less | a_done : !(b_less | b_done);
    const unsigned from = take_b ? b_ : a_;
    const Key next = key_at(from)[Forward ? 1 : -1];
    Record taken{pick(take_b, key_b_, key_a_), {}};
    if constexpr (has_values) taken.value = value_beside(from);
    key_a_ = pick(take_b, key_a_, next);
    key_b_ = pick(take_b, next, key_b_);
    // The compiler would turn these two predicated adds into six instructions.
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p add.s32 %1, %1, %3; @!p add.s32 %0, %0, %3; }"
        : "+r"(a_), "+r"(b_)
        : "r"(unsigned(take_b)), "n"(kStep));
    return taken;
  }

  KILN_INLINE void put(const Record& record) {
    *keys_ = record.key;
    if constexpr (has_values) *values_ = record.value;
    keys_ += Forward ? 1 : -1;
    values_ += Forward ? 1 : -1;
  }

  // The point in the first run that it has reached, as an address.
  KILN_INLINE unsigned reached() const { return Forward ? a_ : a_ - kStep; }

 private:
  // Of the next record from a point.
  static KILN_INLINE unsigned address(int point) { return shared_address(shared_keys() + point - !Forward); }
  static KILN_INLINE const Key* key_at(unsigned at) { return static_cast<const Key*>(__cvta_shared_to_generic(at)); }
  static KILN_INLINE Value value_beside(unsigned at) {
    if constexpr (sizeof(Value) != sizeof(Key))
      return shared_values()[(at - shared_address(shared_keys())) / unsigned(sizeof(Key))];
    return *reinterpret_cast<const Value*>(reinterpret_cast<const char*>(key_at(at)) + (kValuesOffset - kKeysOffset));
  }

  unsigned a_, b_;
  unsigned a_stop_, b_stop_;
  Key key_a_, key_b_;
  Key* keys_;
  Value* values_;
};

class Merger {
 public:
  KILN_INLINE explicit Merger(const Less& less) : less_(less) {}

  // All threads call it, and it ends with a barrier.
  KILN_INLINE void level(const Share& share) {
    // A thread starts in the middle of its share and goes both ways: one search feeds two chains of loads.
    unsigned begin = 0;
    unsigned end = 0;
    if (share.count > 0) {
      const int half = share.count / 2;
      const int a = split(share, share.rank + half);
      const int b = share.a + share.b + share.rank + half - a;
      Cursor<false> backward(share, a, b, share.to + half);
      Cursor<true> forward(share, a, b, share.to + half);
#pragma unroll sizeof(Key) <= 8 ? 3 : 1
      for (int left = half; left > 0; --left) step_both(forward, backward);
      if (share.count % 2 != 0) forward.put(forward.take(less_));
      begin = backward.reached();
      end = forward.reached();
    }

    // Each thread must stop where the next one did, or some record was taken twice.
    __shared__ unsigned warp_begins[2][threads / 32 + 1];
    unsigned next = __shfl_down_sync(kAllLanes, begin, 1);
    turn_ = 1 - turn_;
    if (lane() == 0) warp_begins[turn_][warp()] = begin;
    __syncthreads();
    if (lane() == 31) next = warp_begins[turn_][warp() + 1];
    const bool continued =
        share.count > 0 && share.rank + share.count < (share.a_end - share.a) + (share.b_end - share.b);
    broken_ |= continued && end != next;
  }

  // Whether every level gave a permutation. All threads call it, once.
  KILN_INLINE bool succeeded() { return !__syncthreads_or(broken_); }

 private:
  // Both load before either stores, since the compiler cannot tell that the sides are apart.
  KILN_INLINE void step_both(Cursor<true>& forward, Cursor<false>& backward) const {
    const Record ahead = forward.take(less_);
    const Record behind = backward.take(less_);
    forward.put(ahead);
    backward.put(behind);
  }

  // The point in the first run that has `rank` records of the result before it: a search along the merge path's
  // diagonal.
  KILN_INLINE int split(const Share& share, int rank) const {
    const Key* keys = shared_keys();
    const int across = share.a + share.b + rank - 1;
    int low = share.a + max(rank - (share.b_end - share.b), 0);
    int high = min(share.a + rank, share.a_end);
    while (low < high) {
      const int middle = (low + high) >> 1;
      if (less_(keys[across - middle], keys[middle])) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  const Less& less_;
  int turn_ = 0;
  bool broken_ = false;
};

}  // namespace sorting
