// A block's stable merge of sorted runs in shared memory. It is the step that sort_tile.cuh and multiway_merge.cuh
// repeat.
//
// A record is a key and perhaps a value, and a run is a sorted sequence of records. One level of merging reads pairs of
// runs from one buffer, and writes each pair as one run to the other buffer. Each thread produces a share of
// consecutive records of a result. It finds the middle of its share by one merge path search, and merges both ways from
// there, so that two independent chains of loads are in flight:
//
//   result   |      thread 0       |      thread 1       |      thread 2       |
//             <-------- * -------->  <-------- * --------> <-------- * -------->      * is found by the search
//
// A comparator that is no strict weak order can make two threads take the same record. The merge then stays in bounds
// and reports that it failed, so that its caller can load the records again and lose none.
//
// cub::BlockMergeSort cannot report that, merges only one way from each search, and fixes a thread's share at compile
// time. On an H100, the sort that stands on this merge is about twice as fast as CUB's for large inputs.
// docs/performance.md has the cases.
#pragma once

#include "kiln/device/grid.cuh"
#include "kiln/device/merge_layout.hpp"
#include "kiln/device/warp.cuh"

namespace kiln {

// The value type of records that are only keys.
struct NoValue {};

// What a function that returns the place of its sorted result returns if the comparator made a merge fail.
constexpr int kMergeFailed = -1;

// Two buffers of `Capacity` records each, in dynamic shared memory from byte `Offset` on. A place is an index into both
// columns. Keys and values have at most kMergeAlignment bytes each, and `Offset` is a multiple of that number.
//
//   place      0               Capacity         2 * Capacity
//   keys()     | first buffer  | second buffer  |
//   values()   | first buffer  | second buffer  |
template <class K, class V, int Capacity, int Offset = 0>
struct MergeBuffers {
  using Key = K;
  using Value = V;
  struct Record {
    Key key;
    Value value;
  };

  static constexpr bool kHasValues = !same<Value, NoValue>;
  static constexpr int kCapacity = Capacity;
  // The distance from keys() to values().
  static constexpr int kKeyBytes = (2 * Capacity * sizeof(Key) + kMergeAlignment - 1) & -kMergeAlignment;
  static_assert(sizeof(Key) <= kMergeAlignment && sizeof(Value) <= kMergeAlignment && Offset % kMergeAlignment == 0);

  static KILN_INLINE Key* keys() { return dynamic_shared<Key>(Offset + kMergeAlignment); }
  static KILN_INLINE Value* values() { return dynamic_shared<Value>(Offset + kMergeAlignment + kKeyBytes); }

  static KILN_INLINE Record load(int place) {
    if constexpr (kHasValues) return {keys()[place], values()[place]};
    return {keys()[place], {}};
  }
  static KILN_INLINE void store(int place, const Record& record) {
    keys()[place] = record.key;
    if constexpr (kHasValues) values()[place] = record.value;
  }
};

// One thread's part in the merge of the runs at places [a, a_end) and [b, b_end). Of equal keys, those of `a` go first.
struct MergeShare {
  int a, a_end;
  int b, b_end;
  int rank;   // This many records of the result come before the thread's.
  int count;  // The thread produces this many. It is idle if that is 0 or less.
  int to;     // The place of the first that it produces.
};

// The merge path search. It returns where run `a` stands once the merge has produced `rank` records.
template <class Key, class Less>
KILN_INLINE int merge_path(const Key* keys, const MergeShare& runs, int rank, const Less& less) {
  // On the diagonal that is searched, a place in `a` and the place in `b` that it is compared with have this sum.
  const int diagonal = runs.a + runs.b + rank - 1;
  int low = runs.a + max(rank - (runs.b_end - runs.b), 0);
  int high = min(runs.a + rank, runs.a_end);
  while (low < high) {
    const int middle = (low + high) >> 1;
    if (less(keys[diagonal - middle], keys[middle])) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// One thread's serial merge, forwards or backwards from a point on the merge path. A sort spends most of its time here,
// so the cursor counts in shared-memory addresses instead of places, and holds the next key of each run in registers. A
// step then loads one key, from whichever run it took from. That key may lie just outside the run, but is then never
// compared, unless `Less::kTakesAnyBits` says that this does no harm. That saves instructions.
template <class Buffers, bool Forward>
class MergeCursor {
  using Key = typename Buffers::Key;
  using Value = typename Buffers::Value;
  using Record = typename Buffers::Record;
  // A key of one or two bytes is held in a whole register. The compiler would otherwise copy it in each round of a
  // loop.
  static constexpr bool kWidened = sizeof(Key) <= 2 && alignof(Key) == sizeof(Key);
  using Held = If<kWidened, unsigned, Key>;
  static constexpr int kStep = Forward ? 1 : -1;
  static constexpr int kStepBytes = kStep * int(sizeof(Key));

 public:
  // The runs stand at places `a` and `b`, and the result at `to`. Going backwards, it starts just before those.
  KILN_INLINE MergeCursor(const MergeShare& runs, int a, int b, int to)
      : a_(next_address(a)),
        b_(next_address(b)),
        a_stop_(next_address(Forward ? runs.a_end : runs.a)),
        b_stop_(next_address(Forward ? runs.b_end : runs.b)),
        key_a_(hold(key_at(a_))),
        key_b_(hold(key_at(b_))),
        to_key_(Buffers::keys() + to - !Forward),
        to_value_(Buffers::values() + to - !Forward) {}

  // Takes the next record of the result from the runs.
  template <class Less>
  KILN_INLINE Record take(const Less& less) {
    // With no short circuits, a cheap comparison compiles to code without a branch.
    const bool a_done = a_ == a_stop_;
    const bool b_done = b_ == b_stop_;
    bool take_b;
    if constexpr (requires { requires Less::kTakesAnyBits; }) {
      take_b = ((less(key_in(key_b_), key_in(key_a_)) & !(Forward ? b_done : a_done)) | (Forward ? a_done : b_done)) ==
               Forward;
    } else {
      bool b_less = false;
      if (!a_done & !b_done) b_less = less(key_in(key_b_), key_in(key_a_));
      take_b = Forward ? b_less | a_done : !(b_less | b_done);
    }
    const unsigned from = take_b ? b_ : a_;
    const Held next = hold(key_at(from) + kStep);
    Record taken{key_in(pick(take_b, key_b_, key_a_)), {}};
    if constexpr (Buffers::kHasValues) taken.value = value_beside(from);
    key_a_ = pick(take_b, key_a_, next);
    key_b_ = pick(take_b, next, key_b_);
    // This is `(take_b ? b_ : a_) += kStepBytes` as two predicated adds. From C++, the compiler makes six instructions.
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p add.s32 %1, %1, %3; @!p add.s32 %0, %0, %3; }"
        : "+r"(a_), "+r"(b_)
        : "r"(unsigned(take_b)), "n"(kStepBytes));
    return taken;
  }

  // Writes the next record of the result.
  KILN_INLINE void put(const Record& record) {
    *to_key_ = record.key;
    if constexpr (Buffers::kHasValues) *to_value_ = record.value;
    to_key_ += kStep;
    to_value_ += kStep;
  }

  // Where run `a` stands, as an address. Two cursors that meet from opposite directions give the same one.
  KILN_INLINE unsigned reached() const { return Forward ? a_ : a_ - kStepBytes; }

 private:
  static KILN_INLINE unsigned address(const Key* key) { return __cvta_generic_to_shared(key); }
  // The address of the key that is taken next from a run that stands at `place`.
  static KILN_INLINE unsigned next_address(int place) { return address(Buffers::keys() + place - !Forward); }
  static KILN_INLINE const Key* key_at(unsigned at) { return static_cast<const Key*>(__cvta_shared_to_generic(at)); }

  static KILN_INLINE Held hold(const Key* key) {
    if constexpr (kWidened) {
      unsigned word = *reinterpret_cast<const Word<sizeof(Key)>*>(key);
      asm("" : "+r"(word));  // This keeps the compiler from narrowing the register again.
      return word;
    } else {
      return *key;
    }
  }
  static KILN_INLINE Key key_in(const Held& held) {
    if constexpr (kWidened) {
      return __builtin_bit_cast(Key, Word<sizeof(Key)>(held));
    } else {
      return held;
    }
  }

  // The value of the key at an address. If the two have one size, it lies at a fixed distance.
  static KILN_INLINE Value value_beside(unsigned at) {
    if constexpr (sizeof(Value) == sizeof(Key)) {
      return *reinterpret_cast<const Value*>(reinterpret_cast<const char*>(key_at(at)) + Buffers::kKeyBytes);
    } else {
      return Buffers::values()[(at - address(Buffers::keys())) / unsigned(sizeof(Key))];
    }
  }

  unsigned a_, b_;            // the addresses of each run's next key
  unsigned a_stop_, b_stop_;  // what those are once the run is used up
  Held key_a_, key_b_;
  Key* to_key_;
  Value* to_value_;
};

// One thread produces `count` records, half of them with each cursor. An odd one is produced forwards.
template <class Buffers, class Less>
KILN_INLINE void merge_both_ways(MergeCursor<Buffers, true>& forward, MergeCursor<Buffers, false>& backward, int count,
                                 const Less& less) {
  using Record = typename Buffers::Record;
  // Unrolling is for small keys, whose steps are so short that the loop's own instructions count.
  constexpr int kUnroll = sizeof(typename Buffers::Key) <= 8 ? 3 : 1;
  const auto step = [&] {
    // Both load before either stores. The compiler cannot tell that the buffers are apart, and so keeps this order.
    const Record ahead = forward.take(less);
    const Record behind = backward.take(less);
    forward.put(ahead);
    backward.put(behind);
  };
  // This is unrolled by hand. The compiler's own unrolling copies the cursors' registers in each round.
  int left = count / 2;
#pragma unroll 1
  for (; left >= kUnroll; left -= kUnroll) {
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) step();
  }
#pragma unroll 1
  for (; kUnroll > 1 && left > 0; --left) step();
  if (count % 2 != 0) forward.put(forward.take(less));
}

// Any number of levels of merging by a block of `Threads`. All of its threads call each function. If `Threads` is 32,
// each warp of a block works by itself instead, and the barriers are the warp's.
template <class Buffers, int Threads, class Less>
class BlockMerge {
 public:
  KILN_INLINE explicit BlockMerge(const Less& less) : less_(less) {}

  // Does one level, and ends with a barrier. Consecutive shares of one merge must belong to consecutive threads.
  KILN_INLINE void level(const MergeShare& share) {
    unsigned begin = 0;
    unsigned end = 0;
    if (share.count > 0) {
      const int half = share.count / 2;
      const int a = merge_path(Buffers::keys(), share, share.rank + half, less_);
      const int b = share.a + share.b + share.rank + half - a;
      MergeCursor<Buffers, false> backward(share, a, b, share.to + half);
      MergeCursor<Buffers, true> forward(share, a, b, share.to + half);
      merge_both_ways(forward, backward, share.count, less_);
      begin = backward.reached();
      end = forward.reached();
    }

    // Each share must end where the next one begins. Otherwise some record was taken twice, and another not at all.
    const unsigned next_begin = from_next_thread(begin);
    const bool has_next =
        share.count > 0 && share.rank + share.count < (share.a_end - share.a) + (share.b_end - share.b);
    failed_ |= has_next && end != next_begin;
  }

  // This thread merges all of two runs, which needs no search: it starts at both ends, and stops in the middle. There
  // is no barrier.
  KILN_INLINE void merge_alone(int a, int b, int end, int to) {
    const MergeShare runs{.a = a, .a_end = b, .b = b, .b_end = end, .rank = 0, .count = end - a, .to = to};
    MergeCursor<Buffers, true> forward(runs, a, b, to);
    MergeCursor<Buffers, false> backward(runs, b, end, to + runs.count);
    merge_both_ways(forward, backward, runs.count, less_);
    failed_ |= forward.reached() != backward.reached();
  }

  static KILN_INLINE void barrier() { Threads == 32 ? __syncwarp() : __syncthreads(); }

  // Whether every level gave a permutation of its records. In a block, it is a barrier.
  KILN_INLINE bool succeeded() { return !(Threads == 32 ? __any_sync(kAllLanes, failed_) : __syncthreads_or(failed_)); }
  // Whether this thread saw that a merge in which it took part did not.
  KILN_INLINE bool saw_failure() const { return failed_; }

 private:
  // The next thread's `value`. This holds the level's only barrier, so levels take turns with two rows of slots.
  KILN_INLINE unsigned from_next_thread(unsigned value) {
    unsigned next = __shfl_down_sync(kAllLanes, value, 1);
    if constexpr (Threads == 32) {
      __syncwarp();
    } else {
      __shared__ unsigned first_lanes[2][Threads / 32 + 1];
      row_ = 1 - row_;
      if (lane() == 0) first_lanes[row_][warp()] = value;
      __syncthreads();
      if (lane() == 31) next = first_lanes[row_][warp() + 1];
    }
    return next;
  }

  const Less& less_;
  int row_ = 0;
  bool failed_ = false;
};

}  // namespace kiln
