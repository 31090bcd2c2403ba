// How large a sample to take, and which of its records to use as the threshold. Both the host and the kernels use it.
//
// A sample takes one position at random from each of `size` equal intervals. Records never tie, so what follows holds
// for any keys, whether they are random, sorted or all equal.
//
// - The number of samples among the best k is about Poisson distributed, with a mean of k * size / length. If fewer
//   than `rank` of them are, the sample's record of that rank lets at least k survive.
// - The number that then survive is about gamma distributed, with a mean of rank * length / size.
//
// Sorting all of a large sample would be slow. So it is dealt out to groups, and only the best of each group is sorted.
// The record of a given rank among those is a little later than that among all, which lets a few more survive.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels know these functions without a namespace
#endif

#include "layout.hpp"

namespace top {

// A rank that a Poisson variable of this `mean` reaches about as seldom as a normal one lies `sigmas` above its own.
inline int safe_rank(float mean, float sigmas) {
  return static_cast<int>(mean + sigmas * sqrtf(mean) + (sigmas * sigmas + 2) / 6) + 1;  // by Cornish and Fisher
}

// The same for a given `chance`. It is closer for a small mean, since it uses mean^rank / rank! as a bound.
inline int safe_rank(float mean, float sigmas, float chance) {
  const int most = safe_rank(mean, sigmas);
  if (mean > 1) return most;
  int rank = 1;
  for (float bound = mean; bound > chance && rank < most;) bound *= mean / static_cast<float>(++rank);
  return rank;
}

struct Sample {
  int size = 0;    // a power of two, or 0 if no sample is taken and everything survives
  int groups = 0;  // kMostCounted, or a power of two from the block's size on
  int rank = 0;    // The best record has rank 1.
  float most_survivors = 0;
};

// The threads of a block, and how many records it can sort.
struct BlockShape {
  constexpr int capacity() const { return threads * per_thread; }
  constexpr int most_groups() const {
    int groups = threads;
    while (2 * groups <= capacity()) groups *= 2;
    return groups;
  }

  int threads;
  int per_thread;
};

class Sampler {
 public:
  // The sample of a block that goes on to filter the records itself, or else one `for_list`.
  static Sample choose(BlockShape block, int length, int k, bool for_list = false) {
    // If the block can hold all the records, its partial sort is faster than a sample.
    if (length <= block.capacity()) return {.most_survivors = static_cast<float>(length)};
    // A block's miss costs it one more reading, and happens once in some 10^4 times. After a list's miss, one block
    // does the work of many, so that happens only once in some 10^7 times.
    const Sampler sampler(block, length, k, for_list ? 5.2F : 3.7F, for_list ? 1e-7F : 1e-4F);
    // For a list, a larger sample takes no longer until its loads fill a batch, and a large k gains from a closer one.
    int least = block.threads;
    if (for_list) least = k > block.capacity() / 16 ? block.most_groups() : 4 * block.threads;
    return sampler.smallest(least, for_list ? list_room(block, length, k) : block.capacity());
  }

  // Whether a block's sample is all but sure to leave no more than it can sort.
  static bool fits(BlockShape block, Count length, Count k) {
    const Sample sample = choose(block, static_cast<int>(length), static_cast<int>(k < length ? k : length));
    return sample.most_survivors <= static_cast<float>(block.capacity());
  }

  // The records that a list has room for, which are at least its sample's `most_survivors`. It grows with k, and is
  // concave in the length.
  static Count list_room(BlockShape block, int length, Count k) {
    // If k is small, what survives is a few of the sample's intervals. There are at least 2,048 of those, and as many
    // as the square root of the length.
    const float interval = fminf(sqrtf(static_cast<float>(length)), static_cast<float>(length) / 2048);
    // If k is large, the number of groups limits the sample, but this many samples still lie among the best k.
    const float least_mean = static_cast<float>(block.most_groups()) / (4 * kGroupsForRank);
    const float for_each_result = 1 + 15 / sqrtf(least_mean) + 25 / least_mean;
    const auto room = static_cast<Count>(64 * interval + for_each_result * static_cast<float>(k));
    return room < length ? room : length;
  }

 private:
  static constexpr int kMostSamples = 1 << 16;
  // With this many groups for each rank, two of the best samples seldom share a group.
  static constexpr int kGroupsForRank = 8;

  Sampler(BlockShape block, int length, int k, float sigmas, float chance)
      : block_(block), length_(length), k_(k), sigmas_(sigmas), chance_(chance) {}

  // The smallest sample of at least `least` records whose survivors fit in `room`, or else the largest that is allowed.
  Sample smallest(int least, Count room) const {
    const auto length = static_cast<float>(length_);
    const Sample none{.most_survivors = length};

    const auto most_groups = static_cast<float>(block_.most_groups());
    const float most_for_groups = most_groups / (2 * kGroupsForRank) * length / static_cast<float>(k_);
    const int most = static_cast<int>(fminf(fminf(fmaxf(most_for_groups, most_groups), kMostSamples), length));
    int size = block_.threads;
    while (2 * size <= most && (size < least || static_cast<float>(size) * static_cast<float>(size) < length))
      size *= 2;
    Sample sample;
    do {
      sample = of_size(size);
      size *= 2;
    } while (size <= most && sample.most_survivors > static_cast<float>(room));

    // A sample that removes under half of the records pays only if they would not fit otherwise.
    const bool pays = 2 * sample.rank < sample.size || length_ > room;
    return pays && sample.rank <= sample.groups ? sample : none;
  }

  Sample of_size(int size) const {
    const float interval = static_cast<float>(length_) / static_cast<float>(size);
    const int safe = safe_rank(static_cast<float>(k_) / interval, sigmas_, chance_);
    const int rank = safe < k_ ? safe : k_;  // The k-th of any sample is always safe.
    int groups = kGroupsForRank * rank <= kMostCounted ? kMostCounted : block_.threads;
    while (groups < kGroupsForRank * rank && groups < size && groups < block_.most_groups()) groups *= 2;

    const auto own = static_cast<float>(rank);
    const float among_all = groups == size ? own : own + own * own / static_cast<float>(groups) + 1;
    const float most = among_all + sigmas_ * sqrtf(among_all) + sigmas_ * sigmas_ / 3;
    return {.size = size, .groups = groups, .rank = rank, .most_survivors = most * interval};
  }

  BlockShape block_;
  int length_;
  int k_;
  float sigmas_;
  float chance_;  // of a miss
};

// The lists of one segment.
struct ListShape {
  ListShape(BlockShape block, Count length, Count k)
      : pieces(divide_up(length, kPieceLength)),
        room(Sampler::list_room(block, static_cast<int>(length < kPieceLength ? length : kPieceLength), k)),
        tiles(divide_up(room, block.capacity())) {}

  Count all_tiles() const { return pieces * tiles; }

  Count pieces;
  Count room;   // of each list, in records
  Count tiles;  // of each list
};

}  // namespace top
