// The kernel that works through the levels. The host cannot know how many there are, so its blocks stay until the last.
//
// A level has two phases. In the first, blocks count chunks, and the one that counts a segment's last chunk plans it.
// In the second, they split tiles. Blocks take those tasks by ticket, and wait between phases until all are done.
// Unlike a barrier across the grid, that waits only for blocks that are running, so they need not all fit on the GPU at
// once.
#pragma once

#include "plan.cuh"
#include "split.cuh"

namespace radix {

// The whole block reports how many tasks it has done. It starts with a barrier.
KILN_INLINE void report(Tasks& tasks, unsigned done) {
  __syncthreads();
  if (threadIdx.x == 0 && done > 0) fetch_add_acq_rel(&tasks.done, done);
}

// Thread 0 waits for all the tasks. After the next barrier, the block sees what they wrote.
KILN_INLINE void await(const Tasks& tasks) {
  if (threadIdx.x != 0) return;
  const unsigned count = tasks.count;
  while (load_acquire(&tasks.done) < count) {
  }
#if __CUDA_ARCH__ >= 900
  ptx::fence_before_bulk_reload();
#endif
}

// The first phase. It returns how many chunks this block has done.
KILN_INLINE unsigned count_and_plan(const LevelContext& context, const Operands& operands, unsigned chunks) {
  __shared__ unsigned ticket;
  __shared__ Segment segment;
#pragma unroll 1
  for (unsigned done = 0;; ++done) {
    __syncthreads();
    if (threadIdx.x == 0) ticket = atomicAdd(&context.counters().chunks.taken, 1);
    __syncthreads();
    if (ticket >= chunks) return done;
    Segment& stored = context.segments()[context.chunk_owners()[ticket]];
    if (threadIdx.x < sizeof(Segment) / sizeof(Wide)) {
      reinterpret_cast<Wide*>(&segment)[threadIdx.x] = reinterpret_cast<const Wide*>(&stored)[threadIdx.x];
    }
    __syncthreads();
    if (!segment.counted) {
      const void* const keys = context.workspace.at(segment.place).keys;
      Bounds<Rank> range{.low = Rank(segment.low), .high = Rank(segment.high)};
      if (context.level < kSampledLevels) {
        range = ranks_to_cover<kSplitThreads>(sampled_rank(operands, keys, segment, context.level));
      }
      const Bins bins = bins_for(segment, range);
      count_bins<kSplitThreads>(operands, keys, segment, ticket - segment.first_chunk, bins);
      __syncthreads();
      if (threadIdx.x == 0) segment.bins = bins;
      if (!last_to_arrive(&stored.counted_chunks, segment.chunks)) continue;
    }
    Planner(context, segment, stored, operands.order_shows()).plan();
  }
}

extern "C" __global__ void __launch_bounds__(kSplitThreads, constant::split_blocks)
    split_levels(arg::keys_in keys_in, arg::keys_out keys_out, arg::order order, arg::values_in values_in,
                 arg::values_out values_out, BitRange bits, Workspace workspace, Limits limits, int tiles_ahead) {
  const Operands operands{keys_in, keys_out, values_in, values_out, order, bits};
  Loads<kSplitThreads> loads;
  wait_for_previous_kernel();
  admit_next_kernel();
  __shared__ Grain grain;
  if (threadIdx.x == 0) grain = workspace.control->grain;  // Each phase starts with a barrier.
  LevelContext context{.workspace = workspace, .limits = limits, .grain = grain, .level = 0};
  const auto await_earlier_tiles = [&] {
    if (context.level > 0) await(context.counters(-1).tiles);
  };
#pragma unroll 1
  for (;; ++context.level) {
    // The plans of the level before have set this, or else count_root has.
    const unsigned chunks = context.counters().chunks.count;
    if (constant::rank_bits > kNarrowBits && chunks > 0) {
      await_earlier_tiles();
      const unsigned done = count_and_plan(context, operands, chunks);
      report(context.counters().chunks, done);
      await(context.counters().chunks);
      __syncthreads();
    } else if (context.counters().tiles.count == 0) {
      return;
    }
    const unsigned done = Splitter(context, operands, loads).split_all(tiles_ahead, [&] {
      if (chunks == 0) await_earlier_tiles();
    });
    report(context.counters().tiles, done);
  }
}

}  // namespace radix
