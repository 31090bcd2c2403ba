// A block's stable split of a tile by a digit of 8 bits. It is the step that a radix sort repeats.
//
// The items themselves do not move. The result is an order: a word in shared memory for each position of the split
// tile, which says which item belongs there. Each warp takes consecutive items, in rows of 32.
//
// 1. Each warp has a counter for each digit. An item takes the next number from its digit's counter.
// 2. A thread for each digit adds up the warps' counters. A scan then gives the position of each warp's first item of
//    each digit.
// 3. An item's position is that, plus its number from step 1.
//
// The split is stable if lanes that share a digit take their numbers in lane order. There are three ways to do step 1,
// and each warp chooses by its first row:
//
//   by atomics   Each lane calls atomicAdd. An H100 serves the lanes in order, but CUDA does not promise that. So the
//                result is checked, and the split is redone by matching if need be.
//   by a ballot  Atomics on one counter take turns. So if one digit is frequent, a ballot numbers its lanes, and only
//                the others call atomicAdd.
//   by matching  __match_any_sync finds the lanes with the same digit, and one of them adds for all. That is always
//                stable. It is slow if a row has many distinct digits, and the fastest if it has few.
//
// cub::BlockRadixRank finds the lanes by eight ballots for each item. With those, a pass over global memory takes half
// as long again on an H100.
#pragma once

#include "kiln/device/bounds.cuh"
#include "kiln/device/sums.cuh"
#include "kiln/device/warp.cuh"

namespace kiln {

constexpr int kDigits = 256;

// The low bits of an order's word are an item's index in the tile, so a tile has at most 2^14 items.
constexpr int kIndexBits = 14;
constexpr unsigned kIndexMask = (1 << kIndexBits) - 1;

// Calls `body(row)` for the rows below `rows`. The loop is unrolled, so that `row` can index registers. It tests only
// every fourth row, which leaves the compiler free to overlap the others' accesses, so `rows` comes from whole_rows().
template <int MostRows, class Body>
KILN_INLINE void for_rows(int rows, Body body) {
#pragma unroll
  for (int row = 0; row < MostRows; ++row) {
    if (row % 4 == 0 && row >= rows) break;
    body(row);
  }
}

// The rows that for_rows() needs for `count` items, where a row has an item for each thread.
template <int Threads, int MostRows>
KILN_INLINE int whole_rows(int count) {
  return min(int((unsigned(count) + 4 * Threads - 1) / (4 * Threads) * 4), MostRows);
}

// The items of one digit in the split tile.
struct DigitSpan {
  int first;
  int count;
};

// A block of `Threads` splits up to `Threads * MostRows` items. All of its threads call each function.
template <int Threads, int MostRows>
class TileSplit {
  static_assert(Threads >= kDigits && MostRows <= 32 && Threads * MostRows <= 1 << kIndexBits);

 public:
  // `order` is aligned to 16 bytes, and has a word for each item and at least 8 for each thread. The counters lie there
  // until the order is written.
  KILN_INLINE TileSplit(unsigned* order, int count)
      : order_(order),
        count_(count),
        rows_(whole_rows<Threads, MostRows>(count)),
        first_(warp() * rows_ * 32 + lane()) {}

  static KILN_INLINE unsigned digit_in(unsigned word) { return word >> kDigitShift; }

  // Gives items 0, 1, ... their digits for split(). `digit_of(index)` may also be called for indices past the count, up
  // to the most.
  template <class DigitOf>
  KILN_INLINE void set_digits(DigitOf digit_of) {
    // With every register set, none has to stay alive from one split to the next.
#pragma unroll
    for (unsigned& word : held_) word = 0;
    for_rows<MostRows>(rows_, [&](int row) { held_[row] = padded(row, digit_of(index(row))) << kDigitShift; });
  }

  // Splits the items. `find_digits()` calls set_digits(), and may be called again for a retry. Each word of the order
  // gets the item's digit beside its index. Thread d calls `counted(span)` for digit d as soon as that is known, and
  // `meanwhile()` runs before the barrier that ends the split. Neither is called twice.
  //
  // If the items are `words` that need not keep their order, `moves_words` puts those in the order instead. That saves
  // looking each up afterwards.
  template <class FindDigits, class Counted, class Meanwhile>
  KILN_INLINE void split(FindDigits find_digits, Counted counted, Meanwhile meanwhile, const unsigned* words,
                         bool moves_words) {
#pragma unroll 1
    for (bool retry = false;; retry = true) {
      find_digits();
      number_items(/*surely_stable=*/retry);
      scan_counters([&](DigitSpan span) {
        if (!retry) counted(span);
      });
      for_rows<MostRows>(rows_, [&](int row) {
        const unsigned start = counters()[digit_in(held_[row])];
        held_[row] = exists(row) ? held_[row] + start : held_[row] & ~kIndexMask | index(row);
      });
      __syncthreads();  // The order overwrites the counters.
      if (moves_words) {
        for_rows<MostRows>(rows_, [&](int row) { order_[held_[row] & kIndexMask] = words[index(row)]; });
      } else {
        for_rows<MostRows>(rows_,
                           [&](int row) { order_[held_[row] & kIndexMask] = held_[row] & ~kIndexMask | index(row); });
      }
      __syncthreads();
      const bool stable = moves_words || ascends();
      if (!retry) meanwhile();
      if (__syncthreads_and(stable)) return;
    }
  }

  // Splits the items as the order already lists them, by `digit_of(index)`, and leaves words that are only indices. It
  // ends with a barrier. Unless it is told to be `surely_stable`, the caller must check the result.
  template <class DigitOf>
  KILN_INLINE void split_again(DigitOf digit_of, bool surely_stable) {
    for_rows<MostRows>(rows_, [&](int row) {
      const unsigned item = exists(row) ? order_[index(row)] & kIndexMask : 0;
      held_[row] = padded(row, digit_of(item)) << kDigitShift | item << kNumberBits;
    });
    __syncthreads();  // The counters overwrite the order.
    number_items(surely_stable);
    scan_counters([](DigitSpan) {});
    for_rows<MostRows>(rows_, [&](int row) {
      const unsigned position = counters()[digit_in(held_[row])] + (held_[row] & ((1 << kNumberBits) - 1));
      held_[row] = (held_[row] >> kNumberBits & kIndexMask) << 16 | (exists(row) ? position : index(row));
    });
    __syncthreads();
    for_rows<MostRows>(rows_, [&](int row) { order_[held_[row] & 0xffff] = held_[row] >> 16; });
    __syncthreads();
  }

 private:
  // During steps 1 and 2, a held word is | digit | index, in split_again() | number from step 1 |.
  static constexpr int kNumberBits = 10;
  static constexpr int kDigitShift = kNumberBits + kIndexBits;

  KILN_INLINE int index(int row) const { return first_ + 32 * row; }
  KILN_INLINE bool exists(int row) const { return 32 * row < count_ - first_; }
  KILN_INLINE unsigned* counters() const { return order_ + warp() * kDigits; }

  // The rows are filled up with items of the highest digit. They stay in their places, past the real ones.
  KILN_INLINE unsigned padded(int row, unsigned digit) const { return exists(row) ? digit : kDigits - 1; }

  // Whether many lanes share digits. It tries 64 pairs of lanes in the warp's first row, which costs much less than
  // matching a row of distinct digits.
  KILN_INLINE bool is_crowded() const {
    constexpr int kFewestEqualPairs = 5;  // as when a digit has a quarter of the items
    const unsigned digit = digit_in(held_[0]);
    const auto equal_pairs = [&](int distance) {
      return __popc(__ballot_sync(kAllLanes, digit == __shfl_sync(kAllLanes, digit, lane() + distance)));
    };
    return equal_pairs(1) + equal_pairs(6) >= kFewestEqualPairs;
  }

  // Step 1.
  KILN_INLINE void number_items(bool surely_stable) {
    for (int i = lane(); i < kDigits / 4; i += 32) reinterpret_cast<uint4*>(counters())[i] = {};
    __syncwarp();
    if (!surely_stable) {
      if (!is_crowded()) return for_rows<MostRows>(rows_, [&](int row) { held_[row] += take_number(row); });
      constexpr int kMostLanesForAtomics = 7;  // that share a digit
      const unsigned digit = digit_in(held_[0]);
      const unsigned sharers = __popc(__match_any_sync(kAllLanes, digit));
      const unsigned frequent = warp_max(sharers * kDigits + digit) % kDigits;
      if (__all_sync(kAllLanes, digit == frequent || sharers <= kMostLanesForAtomics))
        return number_by_ballot(frequent);
    }
    number_by_matching();
  }

  KILN_INLINE unsigned take_number(int row) const { return atomicAdd(counters() + digit_in(held_[row]), exists(row)); }

  KILN_INLINE void number_by_ballot(unsigned frequent) {
    unsigned counter = 0;
    for_rows<MostRows>(rows_, [&](int row) {
      const bool is_frequent = digit_in(held_[row]) == frequent;
      const unsigned lanes = __ballot_sync(kAllLanes, is_frequent);
      unsigned number = counter + __popc(lanes & ((1U << lane()) - 1));
      if (!is_frequent) number = take_number(row);
      counter += __popc(lanes);
      held_[row] += number;
    });
    if (lane() == 0) counters()[frequent] = counter;
  }

  KILN_INLINE void number_by_matching() {
    for_rows<MostRows>(rows_, [&](int row) {
      unsigned& counter = counters()[digit_in(held_[row])];
      const unsigned lanes = __match_any_sync(kAllLanes, digit_in(held_[row]));
      const unsigned number = counter + __popc(lanes & ((1U << lane()) - 1));
      __syncwarp();
      if (lanes >> lane() == 1) counter = number + 1;  // This is the last of those lanes.
      __syncwarp();
      held_[row] += number;
    });
  }

  // Step 2. It starts and ends with a barrier.
  template <class Counted>
  KILN_INLINE void scan_counters(Counted counted) const {
    constexpr int kWarps = Threads / 32;
    const bool has_digit = threadIdx.x < kDigits;
    unsigned* const column = order_ + threadIdx.x;
    __syncthreads();
    unsigned of_warp[kWarps]{};
    int total = 0;
    if (has_digit) {
#pragma unroll
      for (int w = 0; w < kWarps; ++w) total += of_warp[w] = column[w * kDigits];
    }
    int start = block_exclusive_sum<Threads>(total).before;
    if (has_digit) {
      counted(DigitSpan{.first = start, .count = min(total, count_ - start)});
#pragma unroll
      for (int w = 0; w < kWarps; start += of_warp[w++]) column[w * kDigits] = start;
    }
    __syncthreads();
  }

  // The split is stable exactly if the order's words ascend. This is one thread's part of that check.
  KILN_INLINE bool ascends() const {
    bool ascending = true;
#pragma unroll 2
    for (int i = threadIdx.x; i < rows_ * Threads / 4; i += Threads) {
      const uint4 words = reinterpret_cast<const uint4*>(order_)[i];
      unsigned previous = __shfl_up_sync(kAllLanes, words.w, 1);
      const unsigned before_warp = order_[max(4 * (i - lane()) - 1, 0)];
      if (lane() == 0) previous = before_warp;
      ascending &= (previous <= words.x) & (words.x < words.y) & (words.y < words.z) & (words.z < words.w);
    }
    return ascending;
  }

  static_assert(Threads * MostRows % 128 == 0, "whole warps must check the order");

  unsigned* order_;
  int count_;
  int rows_;
  int first_;  // the index of this thread's item in its warp's first row
  unsigned held_[MostRows]{};
};

}  // namespace kiln
