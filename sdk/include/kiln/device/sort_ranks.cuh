// A block's stable sort of a tile by unsigned integers, the items' ranks. Its cost hardly depends on their width.
//
// The items do not move. As in split_tile.cuh, the result is an order: words whose low bits are the items' indices.
//
// 1. The tile's range of ranks is scaled to 32 bits. An item's word is the top 18 of those, its prefix, followed by its
//    index. Sorting these words sorts the items stably, except for different ranks that share a prefix.
// 2. One counting pass spreads the words over about as many bins as there are items, in any order within a bin.
// 3. Each word is now only a few places from where it belongs. Each thread takes consecutive words into its registers,
//    and rounds of odd-even transposition put them right. A bin of k words needs k rounds.
// 4. The few runs of words that share a prefix are sorted by their full ranks.
//
// If some bin is too full for step 3, as it is when ranks repeat or cluster, the tile is sorted digit by digit instead,
// starting with the lowest, over just the bits of its range.
#pragma once

#include "kiln/device/bounds.cuh"
#include "kiln/device/split_tile.cuh"

namespace kiln {

// A block of `Threads` sorts up to kCapacity items by `rank_at(index)`, which is of the type Rank. In step 3 a thread
// holds `Words` words. That is 12 or 20, because an odd number of 16-byte accesses meets no bank conflicts.
template <int Threads, int Words, class Rank, class RankAt>
class RankSort {
  // In step 3, the first and the last lane of a warp hold copies of its neighbours' words.
  static constexpr int kWarpWords = 30 * Words;

 public:
  static constexpr int kCapacity = Threads / 32 * kWarpWords;

  // `order` has `Threads * Words` words, and is aligned to 16 bytes. `count` is not 0. `rank_at` may be called for any
  // index below `Threads * Words`, and what it gives for those past the count is ignored.
  KILN_INLINE RankSort(unsigned* order, int count, RankAt rank_at)
      : order_(order),
        count_(count),
        rank_at_(rank_at),
        rows_(whole_rows<Threads, kRows>(count)),
        own_bins_(min(int(unsigned(count) / (4 * Threads) + 1 | 1), Words / 4)) {}

  // The whole block calls it, and it ends with a barrier. It returns whether the tile was too crowded for the bins. A
  // caller that sorts many tiles passes that on as `may_be_crowded`, and only then is a sample spent on finding out.
  KILN_INLINE bool sort(bool may_be_crowded) {
    zero_bins();
    Bounds<Rank> own;
#pragma unroll 4
    for (int i = threadIdx.x; i < count_; i += Threads) own.include(rank_at_(i));
    bounds_ = block_bounds<Threads>(own);
    // One pass by digits is about as fast as the bins, and is never in vain.
    const bool crowded = bounds_.range() < kDigits || !sort_by_bins(may_be_crowded);
    if (crowded) sort_by_digits();
    return crowded;
  }

 private:
  static constexpr int kRows = (kCapacity + Threads - 1) / Threads;
  static_assert(Words % 8 == 4 && kCapacity < 1 << kIndexBits);

  KILN_INLINE int index(int row) const { return row * Threads + threadIdx.x; }
  KILN_INLINE bool exists(int row) const { return row * Threads < count_ - int(threadIdx.x); }
  KILN_INLINE unsigned bins() const { return own_bins_ * 4 * Threads; }
  KILN_INLINE unsigned bin_of(unsigned word) const { return __umulhi(word & ~kIndexMask, bins()); }
  KILN_INLINE uint4* own_counters() const { return reinterpret_cast<uint4*>(order_) + threadIdx.x * own_bins_; }

  KILN_INLINE void zero_bins() const {
#pragma unroll
    for (int i = 0; i < Words / 4; ++i) {
      if (i < own_bins_) own_counters()[i] = {};
    }
  }

  // Steps 1 to 4. It returns false, after a barrier, if a bin is too full.
  KILN_INLINE bool sort_by_bins(bool may_be_crowded) {
    // The range is cut to 24 bits, so that a whole number scales it to nearly all of 32.
    const int shift = max(bit_width(bounds_.range()) - 24, 0);
    const unsigned scale = ~0U / unsigned(bounds_.range() >> shift);
    const auto prefix_of = [&](int i) { return unsigned((rank_at_(i) - bounds_.low) >> shift) * scale & ~kIndexMask; };
    if (may_be_crowded && seems_crowded(prefix_of)) return false;

    // Until a word is written, its low bits hold its number in its bin, and then its position.
    unsigned words[kRows]{};
    for_rows<kRows>(rows_, [&](int row) { words[row] = prefix_of(index(row)); });
    for_rows<kRows>(rows_, [&](int row) {
      if (exists(row)) words[row] += atomicAdd(order_ + bin_of(words[row]), 1);
    });
    const int fullest = scan_bins();
    if (fullest > Words) return false;
    for_rows<kRows>(rows_, [&](int row) { words[row] += order_[bin_of(words[row])]; });
    __syncthreads();  // The words overwrite the bins.
    for_rows<kRows>(rows_, [&](int row) {
      if (exists(row)) order_[words[row] & kIndexMask] = words[row] & ~kIndexMask | index(row);
    });
    if (threadIdx.x < Words) order_[count_ + threadIdx.x] = ~0U;  // These fill up the last thread's words.
    __syncthreads();
    sort_neighbours(fullest, /*prefixes_differ=*/shift == 0 && scale > kIndexMask);
    return true;
  }

  // Whether step 2 would probably be in vain. Each warp takes 32 items from all over the tile, and counts those that
  // share a bin. That estimates how many others an item has in its bin. It is a barrier.
  template <class PrefixOf>
  KILN_INLINE bool seems_crowded(PrefixOf prefix_of) const {
    constexpr int kMostOthers = Words / 4;         // on average; the fullest bin then has about four times as many
    const int step = max(count_ / 32 - 1, 0) | 1;  // An odd one meets no bank conflicts.
    const int i = lane() * step + warp();
    const unsigned lanes = __match_any_sync(kAllLanes, bin_of(prefix_of(i)));
    const int sharing = __syncthreads_count(warp() < step && i < count_ && __popc(lanes) > 1);
    const int sampled = 32 * min(step, Threads / 32);
    return sharing * count_ > kMostOthers * 31 * sampled || (count_ > 32 * Words && 2 * sharing > sampled);
  }

  // Turns the bins' counts into their first positions, and returns the largest count. It starts and ends with a
  // barrier.
  KILN_INLINE int scan_bins() const {
    __shared__ unsigned fullest_of_warp[Threads / 32];
    __syncthreads();
    uint4 counts[Words / 4]{};
    unsigned total = 0;
    unsigned fullest = 0;
#pragma unroll
    for (int i = 0; i < Words / 4; ++i) {
      if (i >= own_bins_) break;
      const uint4 c = counts[i] = own_counters()[i];
      total += c.x + c.y + c.z + c.w;
      fullest = max(max(fullest, max(c.x, c.y)), max(c.z, c.w));
    }
    fullest = warp_max(fullest);
    if (lane() == 0) fullest_of_warp[warp()] = fullest;
    unsigned start = block_exclusive_sum<Threads>(total).before;
    fullest = warp_max(fullest_of_warp[min(lane(), Threads / 32 - 1)]);
#pragma unroll
    for (int i = 0; i < Words / 4; ++i) {
      if (i >= own_bins_) break;
      const uint4 c = counts[i];
      own_counters()[i] = {start, start + c.x, start + c.x + c.y, start + c.x + c.y + c.z};
      start += c.x + c.y + c.z + c.w;
    }
    __syncthreads();
    return fullest;
  }

  // Steps 3 and 4. A bin is no longer than a thread's words, so each warp holds the whole of every bin that it writes.
  KILN_INLINE void sort_neighbours(int rounds, bool prefixes_differ) const {
    const int first = warp() * kWarpWords + (lane() - 1) * Words;
    const bool busy = warp() * kWarpWords < count_;
    const bool writes = lane() > 0 && lane() < 31 && first < count_;
    uint4* const own = reinterpret_cast<uint4*>(order_ + first);
    unsigned w[Words];
#pragma unroll
    for (int i = 0; i < Words / 4; ++i) {
      const unsigned outside = first < 0 ? 0 : ~0U;
      uint4 four{outside, outside, outside, outside};
      if (first >= 0 && first < count_) four = own[i];
      w[4 * i] = four.x, w[4 * i + 1] = four.y, w[4 * i + 2] = four.z, w[4 * i + 3] = four.w;
    }
    __syncthreads();  // A warp overwrites words that its neighbours copy.
#pragma unroll 1
    for (; busy && rounds > 0; rounds -= 2) transpose_twice(w);
    if (writes) {
#pragma unroll
      for (int i = 0; i < Words / 4; ++i) own[i] = {w[4 * i], w[4 * i + 1], w[4 * i + 2], w[4 * i + 3]};
    }
    __syncthreads();
    if (prefixes_differ) return;
    if (busy) sort_ties(w, first, writes);
    __syncthreads();
  }

  // An even and an odd round of odd-even transposition, over the words of all the lanes.
  static KILN_INLINE void transpose_twice(unsigned (&w)[Words]) {
    const auto order_pairs = [&](int first) {
#pragma unroll
      for (int i = first; i + 1 < Words; i += 2) {
        const unsigned lower = min(w[i], w[i + 1]);
        w[i + 1] = max(w[i], w[i + 1]);
        w[i] = lower;
      }
    };
    order_pairs(0);
    const unsigned before = __shfl_up_sync(kAllLanes, w[Words - 1], 1);
    const unsigned after = __shfl_down_sync(kAllLanes, w[0], 1);
    order_pairs(1);
    if (lane() > 0) w[0] = max(w[0], before);
    if (lane() < 31) w[Words - 1] = min(w[Words - 1], after);
  }

  // Step 4. A thread sorts the runs that start among its words, by insertion.
  KILN_INLINE void sort_ties(const unsigned (&w)[Words], int first, bool writes) const {
    const unsigned after = __shfl_down_sync(kAllLanes, w[0], 1);
    unsigned tied = 0;  // Bit i says that word i has the same prefix as the next one.
#pragma unroll
    for (int i = 0; i < Words; ++i) {
      if ((w[i] ^ (i + 1 < Words ? w[i + 1] : after)) <= kIndexMask) tied |= 1 << i;
    }
    tied &= first < 0 ? 0 : (1 << clamp(count_ - 1 - first, 0, Words)) - 1;
    const unsigned continued = __shfl_up_sync(kAllLanes, tied, 1) >> (Words - 1);
    const auto ahead = (unsigned long long)__shfl_down_sync(kAllLanes, tied, 1) << Words | tied;
#pragma unroll 1
    for (unsigned starts = writes ? tied & ~(tied << 1 | continued) : 0; starts != 0; starts &= starts - 1) {
      const int start = __ffs(starts) - 1;
      const int length = __ffsll(~(ahead >> start));
      unsigned* const run = order_ + first + start;
#pragma unroll 1
      for (int next = 1; next < length; ++next) {
        const unsigned word = run[next];
        const Rank rank = rank_at_(word & kIndexMask);
        int place = next;
#pragma unroll 1
        for (; place > 0 && rank < rank_at_(run[place - 1] & kIndexMask); --place) run[place] = run[place - 1];
        run[place] = word;
      }
    }
  }

  // The passes are checked together at the end, and done again in the way that is surely stable if need be.
  KILN_INLINE void sort_by_digits() const {
    TileSplit<Threads, Words> tile(order_, count_);
#pragma unroll 1
    for (bool retry = false;; retry = true) {
      for (int i = threadIdx.x; i < count_; i += Threads) order_[i] = i;
      __syncthreads();
      if (bounds_.range() == 0) return;
#pragma unroll 1
      for (int shift = 0; shift < bit_width(bounds_.range()); shift += 8) {
        tile.split_again([&](int i) { return unsigned((rank_at_(i) - bounds_.low) >> shift) % kDigits; }, retry);
      }
      if (retry || __syncthreads_and(is_sorted())) return;
    }
  }

  // One thread's part of the check that ranks ascend, and that indices do among equal ranks. A warp checks 31 pairs at
  // once.
  KILN_INLINE bool is_sorted() const {
    bool sorted = true;
#pragma unroll 2
    for (int first = 31 * warp(); first + 1 < count_; first += 31 * (Threads / 32)) {
      const unsigned item = order_[min(first + lane(), count_ - 1)];
      const Rank rank = rank_at_(item);
      const unsigned next_item = from_lane_above(item, 1);
      const Rank next_rank = from_lane_above(rank, 1);
      sorted &= rank < next_rank | (rank == next_rank & item <= next_item);
    }
    return sorted;
  }

  unsigned* order_;
  int count_;
  RankAt rank_at_;
  int rows_;
  int own_bins_;  // Each thread scans four times this many bins. It is odd.
  Bounds<Rank> bounds_;
};

}  // namespace kiln
