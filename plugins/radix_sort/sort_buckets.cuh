// The last kernel. A block loads a bucket, sorts it in shared memory, and writes it to the result. Blocks take the
// buckets by ticket, since only the GPU knows how many there are.
#pragma once

#include "children.cuh"
#include "kiln/device/sort_ranks.cuh"

namespace radix {

constexpr int kBucketThreads = constant::bucket_threads;
constexpr int kBucketWords = kBucketThreads * constant::bucket_words;
using BucketTile = Tile<kBucketThreads, kBucketWords, constant::capacity, kBucketWords>;

// `meanwhile()` runs while the bucket is on its way to shared memory. `was_crowded` and the result are RankSort's.
template <class Meanwhile>
KILN_INLINE bool sort_bucket(Bucket bucket, const Operands& operands, const Workspace& workspace,
                             Loads<kBucketThreads>& loads, bool was_crowded, Meanwhile meanwhile) {
  const Count first = bucket_first(bucket);
  const int count = bucket_count(bucket);
  const Place place = bucket_place(bucket);
  BucketTile tile(loads, operands, workspace.at(place), first, count);
  if constexpr (kUnstaged) {
    // The result may be where the values lie, and the bucket's part of the spare array is free.
    if (place != Place::spare) tile.move_values_aside(workspace.spare.values);
  }
  meanwhile();
  loads.finish();

  const auto rank_at = [&](int i) { return tile.rank(i); };
  using Sort = RankSort<kBucketThreads, constant::bucket_words, Rank, decltype(rank_at)>;
  static_assert(Sort::kCapacity == constant::capacity);
  const bool crowded = Sort(tile.order(), count, rank_at).sort(was_crowded);
  tile.store<kBucketThreads>(workspace.result, first % 32, [&](int i, unsigned) { return first + i; });
  return crowded;
}

extern "C" __global__ void __launch_bounds__(kBucketThreads, constant::bucket_blocks)
    sort_buckets(arg::keys_in keys_in, arg::keys_out keys_out, arg::order order, arg::values_in values_in,
                 arg::values_out values_out, BitRange bits, Workspace workspace) {
  __shared__ Bucket next[2];  // They take turns. A bucket of no records ends the loop.
  const Operands operands{keys_in, keys_out, values_in, values_out, order, bits};
  Loads<kBucketThreads> loads;
  wait_for_previous_kernel();

  const unsigned buckets = workspace.control->buckets.count;
  const auto bucket_at = [&](unsigned ticket) {
    return ticket < buckets ? global<Bucket>(workspace.buckets)[ticket] : 0;
  };
  Bucket bucket = bucket_at(blockIdx.x);
  bool crowded = true;
#pragma unroll 1
  for (int turn = 0; bucket_count(bucket) > 0; turn = 1 - turn) {
    crowded = sort_bucket(bucket, operands, workspace, loads, crowded, [&] {
      if (threadIdx.x != kBucketThreads - 1) return;
      next[turn] = 0;
      if (buckets <= gridDim.x) return;
      const Bucket later = next[turn] = bucket_at(gridDim.x + atomicAdd(&workspace.control->buckets.taken, 1));
      if (later != 0)
        prefetch_records(operands, workspace.at(bucket_place(later)), bucket_first(later), bucket_count(later));
    });
    bucket = next[turn];
    __syncthreads();
  }
}

}  // namespace radix
