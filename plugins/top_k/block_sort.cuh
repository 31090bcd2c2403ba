// A block's partial sort of the records in its shared memory. It is a sample sort.
//
// 1. It takes some of the records as splitters, and sorts those by counting: each one's place is the number of others
//    that go before it.
// 2. It finds each record's bin, which is the gap between two splitters, and counts the records of each bin.
// 3. It moves the records of the wanted bins to the second buffer, bin by bin.
// 4. It sorts each of those bins by counting, back into the first buffer.
//
//   bins      |---|------|--|-----|----|-------|---|
//             <---- wanted --->      These are never sorted.
//
// No two records tie, so the bins are small whatever the keys are. The SDK's sort_tile would sort the unwanted records
// too, and it waits at a barrier after each of a dozen levels of merging.
#pragma once

#include "keys.cuh"
#include "kiln/device/merge.cuh"
#include "kiln/device/sums.cuh"

namespace top {

// The whole block calls each function. Whatever the comparator does, the result holds only copies of the given records.
template <int Threads, int PerThread>
class BlockSort {
 public:
  static constexpr int kCapacity = Threads * PerThread;
  using Buffers = MergeBuffers<Record, NoValue, kCapacity>;

  // Where the records lie, both before and after.
  static KILN_INLINE Record* records() { return Buffers::keys(); }

  // Puts the first `wanted` of `count` records in their places. They must be there for all threads to see. It ends with
  // a barrier.
  static KILN_INLINE void sort(int count, int wanted, const Keys& keys) {
    __shared__ Bins bins;
    const bool only_counts = count <= kMostAtOnce;
    int bin_count = count <= kMostCounted ? kMostCounted : kMostAtOnce;
    if (!only_counts) bin_count = choose_bins(count, wanted);

    sort_splitters(count, bin_count, only_counts, keys, bins);
    if (only_counts) return;
    count_bins(count, bin_count, keys, bins);
    if (warp() == 0) place_bins(bin_count, wanted, bins);
    __syncthreads();
    fill_bins(count, bins);
    sort_bins(keys, bins);
  }

 private:
  static constexpr int kMostBins = Threads / 2;
  // Step 1 alone sorts this many records sooner than all four steps do.
  static constexpr int kMostAtOnce = ranked && Threads / 4 > kMostCounted ? Threads / 4 : kMostCounted;
  static_assert(kMostBins >= kMostCounted && kMostBins <= 256 && 2 * kMostBins <= kCapacity);

  struct Bins {
    int ends[kMostBins];  // First the size of each bin, then its next free place, and so at last its end.
    int wanted;           // the number of bins that hold wanted records
  };

  // The work of step 1 is the square of the number of bins, and that of step 4 is `wanted * count / bins`. Even for few
  // wanted records, a thread of step 4 should not have to go through a long bin.
  static KILN_INLINE int choose_bins(int count, int wanted) {
    constexpr int kLongestMean = 48;
    int bins = 32;
    while (bins < kMostBins && (2 * bins * bins * bins < wanted * count || bins * kLongestMean < count)) bins *= 2;
    return bins;
  }

  static KILN_INLINE Record* second_buffer() { return records() + kCapacity; }
  // The bin of each record of the two buffers.
  static KILN_INLINE unsigned char* bin_numbers() {
    return dynamic_shared<unsigned char>(merge_buffers_bytes(kCapacity, sizeof(Record)));
  }
  // The splitters as a binary search tree, in which node i has the children 2i and 2i + 1. Each level lies side by
  // side, which spares a search most bank conflicts.
  static KILN_INLINE Record* tree() { return second_buffer() + kMostBins; }

  // How many of every `step`-th record of [first, end) go before `own`.
  static KILN_INLINE int count_before(const Record& own, int first, int end, int step, const Keys& keys) {
    constexpr int kAtOnce = ranked ? 4 : 1;
    const Record* other = second_buffer() + first;
    int before = 0;
    int left = end - first;
#pragma unroll 1
    for (; kAtOnce > 1 && left > (kAtOnce - 1) * step; left -= kAtOnce * step) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i, other += step) before += keys(Record(*other), own);
    }
#pragma unroll 1
    for (; left > 0; left -= step, other += step) before += keys(Record(*other), own);
    return before;
  }

  // Step 1. A team of neighbouring lanes counts for each splitter. If the sort `only_counts`, all records are splitters
  // and go straight to their places.
  static KILN_INLINE void sort_splitters(int count, int bin_count, bool only_counts, const Keys& keys, Bins& bins) {
    const int bin_bits = __ffs(bin_count) - 1;
    const int team = Threads >> bin_bits;
    const int index = threadIdx.x >> __ffs(team) - 1;
    const int member = threadIdx.x & (team - 1);
    const int splitters = min(count, bin_count);
    const bool leads = member == 0 && index < splitters;
    const Record own = records()[only_counts ? min(index, count - 1) : index * count >> bin_bits];
    if (leads) {
      second_buffer()[index] = tree()[index] = own;
      bins.ends[index] = 0;
    }
    __syncthreads();

    int place = count_before(own, member, splitters, team, keys);
#pragma unroll 1
    for (int bit = 1; bit < team; bit *= 2) place += __shfl_xor_sync(kAllLanes, place, bit);
    place = min(place, splitters - 1);
    // The tree has no use for the least splitter, which goes to node 0.
    if (leads) *(only_counts ? records() + place : tree() + (place + bin_count >> __ffs(place + bin_count))) = own;
    __syncthreads();
  }

  // Step 2. Each thread searches for two records at a time, so that one's loads hide the other's.
  static KILN_INLINE void count_bins(int count, int bin_count, const Keys& keys, Bins& bins) {
    constexpr int kAtOnce = ranked ? 2 : 1;
#pragma unroll 1
    for (int first = threadIdx.x; first < count; first += kAtOnce * Threads) {
      Record own[kAtOnce];
      int node[kAtOnce];
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
        own[j] = records()[min(first + j * Threads, count - 1)];
        node[j] = 1;
      }
#pragma unroll 1
      while (node[0] < bin_count) {
#pragma unroll
        for (int j = 0; j < kAtOnce; ++j) node[j] = 2 * node[j] + keys(Record(tree()[node[j]]), own[j]);
      }
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
        if (first + j * Threads >= count) break;
        bin_numbers()[first + j * Threads] = node[j] - bin_count;
        atomicAdd(&bins.ends[node[j] - bin_count], 1);
      }
    }
    __syncthreads();
  }

  // One warp turns the sizes of the wanted bins into their first places.
  static KILN_INLINE void place_bins(int bin_count, int wanted, Bins& bins) {
    int wanted_bins = 0;
#pragma unroll 1
    for (int first = 0, total = 0; first < bin_count && total < wanted; first += 32) {
      const PrefixSum sum = warp_exclusive_sum(bins.ends[first + lane()]);
      bins.ends[first + lane()] = total + sum.before;
      wanted_bins += __popc(__ballot_sync(kAllLanes, total + sum.before < wanted));
      total += sum.total;
    }
    if (lane() == 0) bins.wanted = wanted_bins;
  }

  // Step 3.
  static KILN_INLINE void fill_bins(int count, Bins& bins) {
    const int wanted_bins = bins.wanted;
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += Threads) {
      const int bin = bin_numbers()[i];
      if (bin >= wanted_bins) continue;
      const int place = atomicAdd(&bins.ends[bin], 1);
      second_buffer()[place] = records()[i];
      bin_numbers()[kCapacity + place] = bin;
    }
    __syncthreads();
  }

  // Step 4.
  static KILN_INLINE void sort_bins(const Keys& keys, const Bins& bins) {
    const int count = bins.ends[bins.wanted - 1];
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += Threads) {
      const int bin = bin_numbers()[kCapacity + i];
      const int first = bin == 0 ? 0 : bins.ends[bin - 1];
      const int end = bins.ends[bin];
      const Record own = second_buffer()[i];
      records()[min(first + count_before(own, first, end, 1, keys), end - 1)] = own;
    }
    __syncthreads();
  }
};

}  // namespace top
