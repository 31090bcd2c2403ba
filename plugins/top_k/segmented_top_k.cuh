// Finds the first k items of each segment's stable sort, by the method that top_k.cuh describes. How many threads work
// on a segment depends on its length and on k:
//
//   select_by_warps          a warp, for short segments and k up to 32
//   select_by_small_blocks   a small block, for short segments and a larger k
//   select_or_sample         a large block, which leaves the longest segments to the kernels of lists.cuh
//
// The host launches one of the first two, or neither. For equal lengths, it launches only the kernels that they need.
// With offsets, each kernel looks at every segment, and takes those whose length is in its own range.
#include "merge_lists.cuh"
#include "segments.hpp"
#include "warp_select.cuh"

namespace top {

using SmallBlock = BlockSelect<kSmallBlockThreads, constant::small_per_thread, (constant::packs + 1) / 2>;

// With offsets, the first kernel empties the pool, which saves a memset.
KILN_INLINE void begin_first_kernel(const Pool& pool) {
  if (pool.size > 0 && blockIdx.x == 0 && threadIdx.x == 0) *pool.used = 0;
  if (arg::begin::present) admit_next_kernel();
}

// It takes the segments of up to `longest` keys.
extern "C" __global__ void __launch_bounds__(kWarpKernelThreads, constant::warp_kernel_blocks)
    select_by_warps(arg::keys_in keys_in, arg::keys_out keys_out, arg::segments count, arg::op op, arg::begin begin,
                    arg::end end, arg::indices_out indices_out, arg::values_in values_in, arg::values_out values_out,
                    Geometry geometry, Count longest, Pool pool) {
  constexpr int kWarps = kWarpKernelThreads / 32;
  __shared__ WarpSelect::Shared shared[kWarps];
  const int own_warp = uniform_warp();
  begin_first_kernel(pool);
  const Segments segments(keys_in, values_in, count, begin, end, geometry);
  const Results results{keys_in, keys_out, indices_out, values_in, values_out};
#pragma unroll 1
  for (Count index = Count(blockIdx.x) * kWarps + own_warp; index < segments.count(); index += gridDim.x * kWarps) {
    const Segment segment = segments[index];
    const int k = min(geometry.k, segment.length);
    if (k == 0 || segment.length > longest) continue;
    const Keys keys(keys_in, op, segment);
    const Position position = WarpSelect(keys, k, shared[own_warp])();
    if (lane() < k) results.write(segment, lane(), position);
  }
}

// It takes the segments of up to `longest` keys.
extern "C" __global__ void __launch_bounds__(kSmallBlockThreads, 8)
    select_by_small_blocks(arg::keys_in keys_in, arg::keys_out keys_out, arg::segments count, arg::op op,
                           arg::begin begin, arg::end end, arg::indices_out indices_out, arg::values_in values_in,
                           arg::values_out values_out, Geometry geometry, Count longest, Pool pool) {
  begin_first_kernel(pool);
  const Segments segments(keys_in, values_in, count, begin, end, geometry);
  const Results results{keys_in, keys_out, indices_out, values_in, values_out};
#pragma unroll 1
  for (Count index = blockIdx.x; index < segments.count(); index += gridDim.x) {
    const Segment segment = segments[index];
    if (segment.length == 0 || segment.length > longest) continue;
    const Keys keys(keys_in, op, segment);
    const int k = min(geometry.k, segment.length);
    SmallBlock(keys, {.length = keys.length()})(
        {.k = k, .sample = Sampler::choose(SmallBlock::kShape, keys.length(), k)},
        [&](int rank, const Record& record) { results.write(segment, rank, record.position); });
  }
}

// Finds room in the pool for the lists of segment `index`, and returns its first tile or kNoList. The whole block
// calls it. Only overlapping segments can be refused, or those of a caller who gave no number of items.
KILN_INLINE Count take_tiles(const Pool& pool, Count index, Count tiles) {
  if (!arg::begin::present) return index * tiles;
  __shared__ Count taken;
  if (threadIdx.x == 0) taken = atomicAdd(pool.used, tiles);
  __syncthreads();
  const Count first = taken;
  __syncthreads();
  if (first + tiles <= pool.size) return first;
#pragma unroll 1
  for (Count tile = first + threadIdx.x; tile < pool.size; tile += constant::threads) pool.tiles[tile].tiles = 0;
  return kNoList;
}

// It takes the segments of more than `shortest` keys. It finishes those of up to `longest`, and any that find no room.
extern "C" __global__ void __launch_bounds__(constant::threads, 2)
    select_or_sample(arg::keys_in keys_in, arg::keys_out keys_out, arg::segments count, arg::op op, arg::begin begin,
                     arg::end end, arg::indices_out indices_out, arg::values_in values_in, arg::values_out values_out,
                     Geometry geometry, Count shortest, Count longest, Pool pool) {
  wait_for_previous_kernel();
  admit_next_kernel();
  const Segments segments(keys_in, values_in, count, begin, end, geometry);
  const Count k = geometry.k;
  if (!arg::begin::present && pool.size > 0 && blockIdx.x == 0 && threadIdx.x == 0) {
    *pool.used = segments.count() * ListShape(LargeBlock::kShape, geometry.length, k).all_tiles();
  }

  const auto take = [&](Count index) {
    const Segment segment = segments[index];
    Count first_tile = kNoList;
    if (segment.length > longest) {
      first_tile = take_tiles(pool, index, ListShape(LargeBlock::kShape, segment.length, k).all_tiles());
    }
    if constexpr (arg::begin::present) {
      KILN_CHECK(segment.length <= kSectionLength || (geometry.items >= 0 && first_tile != kNoList),
                 "segments of over 2^30 items need 'n', and must not overlap");
    }
    select_or_start_lists(segment, k, op, {keys_in, keys_out, indices_out, values_in, values_out}, pool, first_tile);
  };

  // Most segments may be too short, so the block looks at 32 of its own at a time. Each warp finds the same ones.
#pragma unroll 1
  for (Count first = blockIdx.x; first < segments.count(); first += Count(gridDim.x) * 32) {
    const Count own = first + Count(gridDim.x) * lane();
    unsigned found = __ballot_sync(kAllLanes, own < segments.count() && segments[own].length > shortest);
#pragma unroll 1
    for (; found != 0; found &= found - 1) take(first + Count(gridDim.x) * (__ffs(found) - 1));
  }
}

}  // namespace top
