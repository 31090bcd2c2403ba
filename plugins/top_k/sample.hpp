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

// A kernel chooses its sample before it can load a key, so the GPU uses its fast approximations for that.
inline float rough_quotient(float a, float b) {
#ifdef __CUDACC_RTC__
  return __fdividef(a, b);
#else
  return a / b;
#endif
}
inline float rough_root(float x) {
#ifdef __CUDACC_RTC__
  return x * rsqrtf(x + 1e-9F);
#else
  return sqrtf(x);
#endif
}

// A rank that a Poisson variable of this `mean` reaches about as seldom as a normal one lies `sigmas` above its own.
// The formula is the Cornish-Fisher expansion.
inline int safe_rank(float mean, float sigmas) {
  return static_cast<int>(mean + sigmas * rough_root(mean) + (sigmas * sigmas + 2) / 6) + 1;
}

// The same for a given `chance`. It is closer for a small mean, since it uses mean^rank / rank! as a bound.
inline int safe_rank(float mean, float sigmas, float chance) {
  const int most = safe_rank(mean, sigmas);
  if (mean > 1) return most;
  int rank = 1;
  for (float bound = mean; bound > chance && rank < most;) bound *= rough_quotient(mean, static_cast<float>(++rank));
  return rank;
}

struct Sample {
  int size = 0;              // a power of two, or 0 if no sample is taken and everything survives
  int groups = 0;            // kMostCounted, or a power of two from the block's size on
  int rank = 0;              // The best record has rank 1.
  float most_survivors = 0;  // that a block or a list must have room for
};

// A sample that many blocks have drawn, because one would take too long. Each record is the best of a few samples of
// one group, and record i belongs to group i % groups.
struct DrawnSample {
  Sample sample;
  int count = 0;  // of the records, which is 0 if no sample has been drawn
  void* records = nullptr;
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
  // The sample of a block that goes on to filter the records itself, or else one `for_list`. It takes at least `least`
  // records, if k allows that many.
  static Sample choose(BlockShape block, int length, int k, bool for_list = false, int least = 0) {
    // A block that can hold all the records sorts them at once, unless they are many and a sample removes most.
    const bool sample_pays = length > kSortedAtOnce && length / kKeysForResult > k && !for_list;
    if (length <= block.capacity() && !sample_pays) return {.most_survivors = static_cast<float>(length)};
    if (!for_list) return Sampler(block, length, k, kBlockRisk).smallest(least, block.capacity());
    // For a list, a larger sample takes no longer until its loads fill a batch, and a large k gains from a closer one.
    const int usual = k > block.capacity() / 16 ? block.most_groups() : 4 * block.threads;
    return Sampler(block, length, k, kListRisk).smallest(least > usual ? least : usual, list_room(block, length, k));
  }

  // The sample with which several blocks cut a list into `windows`. Its `most_survivors` are those of one window.
  static Sample for_windows(BlockShape block, int length, int k, int windows) {
    if (length <= kSortedAtOnce && length <= block.capacity()) return {.most_survivors = static_cast<float>(length)};
    // A window's size varies by a few of the sample's intervals, so a block should have room for many of those.
    constexpr int kIntervalsInBlock = 32;
    int size = block.threads;
    while (size < block.most_groups() && size * (block.capacity() / kIntervalsInBlock) < length) size *= 2;
    const Sampler sampler(block, length, k, kBlockRisk);
    Sample sample = sampler.of_size(size);
    if (sample.rank > sample.groups) sample.rank = sample.groups;
    sample.most_survivors = sampler.most_up_to(sample, (sample.rank + windows - 1) / windows);
    return sample;
  }

  // Whether the sample is all but sure to leave each of `windows` blocks no more than it can sort.
  static bool fits(BlockShape block, Count length, Count k, int windows = 1) {
    const auto records = static_cast<int>(length);
    const auto wanted = static_cast<int>(k < length ? k : length);
    const Sample sample = windows > 1 ? for_windows(block, records, wanted, windows) : choose(block, records, wanted);
    return length <= block.capacity() || sample.most_survivors <= static_cast<float>(block.capacity());
  }

  // The records that a list has room for, which are at least its sample's `most_survivors`. It grows with k, and is
  // concave in the length.
  static Count list_room(BlockShape block, int length, Count k) {
    // If k is small, what survives is a few of the sample's intervals, and never this many. A list's sample has at
    // least 2,048 intervals, and at least as many as the square root of the length.
    constexpr float kMostIntervals = 64;
    const float interval = fminf(sqrtf(static_cast<float>(length)), static_cast<float>(length) / 2048);
    // If k is large, the number of groups limits the sample, but on average this many samples lie among the best k.
    const float mean = static_cast<float>(block.most_groups()) / (4 * kGroupsForRank);
    // Two margins then lie between k and the room: that of the rank over the mean, and that of the survivors over the
    // rank. Each is kListRisk's 5.2 deviations, of 1 / sqrt(mean) each. A third is for samples that share a group.
    constexpr float kDeviations = 15;
    // This bounds the terms of safe_rank() and most_up_to() that do not grow with the mean, in intervals.
    constexpr float kFixedIntervals = 25;
    const float for_each_result = 1 + kDeviations / sqrtf(mean) + kFixedIntervals / mean;
    const auto room = static_cast<Count>(kMostIntervals * interval + for_each_result * static_cast<float>(k));
    return room < length ? room : length;
  }

 private:
  // How seldom a sample may miss: as a chance, and as the standard deviations beyond which a normal variable has it.
  struct Risk {
    float chance;
    float sigmas;
  };
  // A block's miss costs it only one more reading. After a list's miss, one block does the work of many.
  static constexpr Risk kBlockRisk{.chance = 1e-4F, .sigmas = 3.7F};
  static constexpr Risk kListRisk{.chance = 1e-7F, .sigmas = 5.2F};

  static constexpr int kMostSamples = 1 << 17;
  // With this many groups for each rank, two of the best samples seldom share a group.
  static constexpr int kGroupsForRank = 8;
  // Fewer will do if the block can then sort them in a single step.
  static constexpr int kCountedGroupsForRank = 3;
  // Sorting this many records takes about as long as a sample and a second sort.
  static constexpr int kSortedAtOnce = 1024;
  // With this many keys for each result, a sample removes most of them.
  static constexpr int kKeysForResult = 6;

  Sampler(BlockShape block, int length, int k, Risk risk)
      : block_(block), length_(length), k_(k), sigmas_(risk.sigmas), chance_(risk.chance) {}

  // The smallest sample of at least `least` records whose survivors fit in `room`, or else the largest that is allowed.
  Sample smallest(int least, Count room) const {
    const auto length = static_cast<float>(length_);
    const Sample none{.most_survivors = length};

    const auto most_groups = static_cast<float>(block_.most_groups());
    const float most_for_groups = rough_quotient(most_groups / (2 * kGroupsForRank) * length, static_cast<float>(k_));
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
    const int safe = safe_rank(rough_quotient(static_cast<float>(k_), interval(size)), sigmas_, chance_);
    const int rank = safe < k_ ? safe : k_;  // The k-th of any sample is always safe.
    int groups = kMostCounted;
    if (kCountedGroupsForRank * rank > kMostCounted) {
      groups = block_.threads;
      while (groups < kGroupsForRank * rank && groups < size && groups < block_.most_groups()) groups *= 2;
    }
    Sample sample{.size = size, .groups = groups, .rank = rank};
    sample.most_survivors = most_up_to(sample, rank);
    return sample;
  }

  // The most records that lie up to the best of the groups of this `rank`, unless the sample misses.
  float most_up_to(const Sample& sample, int rank) const {
    auto among_all = static_cast<float>(rank);
    if (sample.groups < sample.size) {
      among_all += rough_quotient(among_all * among_all, static_cast<float>(sample.groups)) + 1;
    }
    return (among_all + sigmas_ * rough_root(among_all) + sigmas_ * sigmas_ / 3) * interval(sample.size);
  }

  float interval(int size) const { return rough_quotient(static_cast<float>(length_), static_cast<float>(size)); }

  BlockShape block_;
  int length_;
  int k_;
  float sigmas_;
  float chance_;  // of a miss
};

// The lists of one segment.
struct ListShape {
  ListShape(BlockShape block, Count length, Count k)
      : sections(divide_up(length, kSectionLength)),
        room(Sampler::list_room(block, static_cast<int>(length < kSectionLength ? length : kSectionLength), k)),
        tiles(divide_up(room, block.capacity())) {}

  Count all_tiles() const { return sections * tiles; }

  Count sections;
  Count room;   // of each list, in records
  Count tiles;  // of each list
};

}  // namespace top
