// One warp finds the best k of a short segment, for k up to 32. It needs no barrier, and keeps its result in registers.
//
// 1. Each lane takes the best of a few neighbouring keys. The warp sorts those 32, and takes one as the threshold. In a
//    segment of a few hundred keys the lanes see them all, and hardly more than k survive.
// 2. The warp filters the segment, and queues the positions of the survivors. Whenever it has 32, it sorts their
//    records and merges them into the best 32 so far, of which lane j holds number j. Number k is the new threshold.
// 3. If fewer than k have survived, it starts again with no threshold.
#pragma once

#include "filter.cuh"
#include "kiln/device/sums.cuh"
#include "sample.hpp"

namespace top {

class WarpSelect {
  static constexpr int kPacks = 2;
  using WarpFilter = Filter<kPacks>;

 public:
  // A warp's own shared memory.
  struct Shared {
    alignas(16) Record batch[32];
    unsigned short queue[32 + WarpFilter::kStretch];
  };

  // `k` is from 1 to the segment's length, which is at most 2^16.
  KILN_INLINE WarpSelect(const Keys& keys, int k, Shared& shared)
      : keys_(keys), filter_(keys), k_(k), shared_(shared) {}

  // Gives lane j the position of result j, for j below k.
  KILN_INLINE Position operator()() {
    const int stretches = filter_.stretches();
    threshold_ = sample();
    int queued = 0;
#pragma unroll 1
    for (int stretch = 0; stretch < stretches;) {
      queued += enqueue(filter_.mark(stretch, threshold_), queued);
      const bool last = ++stretch == stretches;
      if (last && !has_best_ && queued < k_) {  // Step 3.
        threshold_.position = kNoThreshold;
        stretch = queued = 0;
      } else if (last || queued >= 32) {
        queued = drain(queued, last);
      }
    }
    return best_.position;
  }

 private:
  // Step 1.
  KILN_INLINE Threshold sample() const {
    if (keys_.length() <= 32) return {.position = kNoThreshold};
    Key best;
    const auto consider = [&](const Key& key) { best = pick(keys_.less(key, best), key, best); };
    int count = kPacks * kPack;
    if (filter_.vectorised() && filter_.packs() >= 32 * kPacks) {
      const int pack = lane() * filter_.packs() >> 5;
      const KeyPack packs[kPacks] = {filter_.load_pack(pack), filter_.load_pack(pack + 1)};
      best = packs[0].items[0];
#pragma unroll(ranked ? 32 : 8)
      for (int i = 1; i < kPacks * kPack; ++i) consider(packs[i / kPack].items[i % kPack]);
    } else {
      const Position first = lane() * keys_.length() >> 5;
      count = min(count, keys_.length() >> 5);
      best = keys_.key(first);
#pragma unroll(ranked ? 2 : 1)
      for (int i = 1; i < count; ++i) consider(keys_.key(first + i));
    }

    // A miss costs only one more reading of a short segment, so the margin is small.
    constexpr float kSigmas = 2.3F;
    const bool sees_half = 64 * count > keys_.length();
    const int rank = sees_half ? k_ : min(k_, safe_rank(__fdividef(32 * count * k_, keys_.length()), kSigmas));
    return {.key = key_of_rank(best, rank - 1), .position = kSectionLength};  // Every key that ties with it survives.
  }

  // One step of a bitonic network. The lanes that differ in the bits of `partner` compare their items, and the lane
  // that lacks the highest of those bits keeps the earlier one.
  template <class T>
  KILN_INLINE T exchange(const T& own, int partner, int highest_bit) const {
    const T other = shuffle_words(own, [&](unsigned word) { return __shfl_xor_sync(kAllLanes, word, partner); });
    const bool lower = (lane() & highest_bit) == 0;
    if constexpr (same<T, Record>) {
      return pick(keys_(other, own) == lower, other, own);
    } else if constexpr (ranked) {
      return lower ? min(own, other) : max(own, other);
    } else {
      return pick(keys_.less(pick(lower, other, own), pick(lower, own, other)), other, own);
    }
  }

  // The key that would come at `index` if the lanes' keys were sorted.
  template <class K>
  KILN_INLINE K key_of_rank(const K& own, int index) const {
    auto sorted = keys_.sort_key(own);
#pragma unroll(ranked ? 5 : 1)
    for (int half = 1; half < 32; half *= 2) {
#pragma unroll(ranked ? 5 : 1)
      for (int bit = half; bit > 0; bit /= 2) sorted = exchange(sorted, bit == half ? 2 * half - 1 : bit, bit);
    }
    const auto wanted = from_lane(sorted, index);
    if constexpr (ranked) {
      return from_lane(own, 31 - __clz(__ballot_sync(kAllLanes, keys_.sort_key(own) == wanted)));
    } else {
      return wanted;
    }
  }

  // Adds the marked positions to the `queued` ones, and returns how many the warp had.
  KILN_INLINE int enqueue(WarpFilter::Marks marks, int queued) const {
    if (!__any_sync(kAllLanes, marks.any())) return 0;
    const PrefixSum sum = warp_exclusive_sum(marks.count());
    __syncwarp();
#pragma unroll 1
    for (unsigned short* to = shared_.queue + queued + sum.before; marks.any(); ++to) *to = marks.pop();
    __syncwarp();
    return sum.total;
  }

  // Absorbs the queue's whole batches, and at the segment's `end` the rest too. It returns how many are left.
  KILN_INLINE int drain(int queued, bool end) {
    int done = 0;
#pragma unroll 1
    for (; queued - done >= (end ? 1 : 32); done += 32) {
      const int count = min(queued - done, 32);
      absorb(keys_[shared_.queue[done + min(lane(), count - 1)]], count);
    }
    if (end) return 0;
    threshold_ = Threshold::at(keys_, from_lane(best_.position, k_ - 1));
    __syncwarp();
    if (done + lane() < queued) shared_.queue[lane()] = shared_.queue[done + lane()];
    return queued - done;
  }

  // What a lane puts in the batch. For ranked keys, absorb() compares with four records at a time, and so may read past
  // the `count` real ones. The lanes from there on give a record that goes after all others, which changes no place.
  template <class R>
  static KILN_INLINE R padded(const R& own, int count) {
    if constexpr (ranked) {
      if (lane() >= count) return {.position = -1, .key = ~0U};
    }
    return own;
  }

  // Merges the records of the first `count` lanes into the best so far. The other lanes repeat the last of those. Only
  // a segment's last batch has fewer than 32.
  KILN_INLINE void absorb(const Record& own, int count) {
    // Where many keys tie, most batches have nothing to add.
    if (has_best_ && !__any_sync(kAllLanes, keys_(own, from_lane(best_, k_ - 1)))) return;

    // Each lane counts the records that go before its own. For a few, that is faster than a sorting network.
    Record* const batch = shared_.batch;
    __syncwarp();
    batch[lane()] = padded(own, count);
    __syncwarp();
    constexpr int kAtOnce = ranked ? 4 : 1;
    int place = 0;
#pragma unroll 1
    for (int first = 0; first < count; first += kAtOnce) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i) place += keys_(Record(batch[first + i]), own);
    }
    __syncwarp();
    if (lane() < count) batch[min(place, count - 1)] = own;
    __syncwarp();

    // Against the batch in reverse, the better of each pair are the best 32 of all, and form a bitonic sequence.
    const int opposite = has_best_ ? 31 - lane() : lane();
    const Record other = batch[opposite];
    if (has_best_) {
      if (opposite < count) best_ = pick(keys_(other, best_), other, best_);
#pragma unroll(ranked ? 5 : 1)
      for (int bit = 16; bit > 0; bit /= 2) best_ = exchange(best_, bit, bit);
    } else {
      best_ = other;
    }
    has_best_ = true;
  }

  const Keys& keys_;
  const WarpFilter filter_;
  const int k_;
  Shared& shared_;
  Threshold threshold_;
  Record best_{};
  bool has_best_ = false;
};

}  // namespace top
