// The first kernel. It chooses from a sample which way to sort, counts what that way needs, and zeroes the pools.
#pragma once

#include "kiln/device/atomics.cuh"
#include "lowest_first.cuh"

namespace radix {

// The whole grid calls it. The words are aligned to 16 bytes, and may be rounded up to an even number.
KILN_INLINE void zero_words(Wide* words, Count count) {
  for (const Count i : grid_stride(divide_up(count, 2))) global<Word16>(words)[i] = {};
}

extern "C" __global__ void __launch_bounds__(kRootThreads)
    count_root(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::order order, arg::values_in values_in,
               arg::values_out values_out, BitRange bits, Workspace workspace, Limits limits, Sizes given) {
  admit_next_kernel();
  const Count count = n;
  if (count == 0) return;
  const Sizes sizes = n.on_device() ? Schedule(limits, count).sizes() : given;
  const Operands operands{keys_in, keys_out, values_in, values_out, order, bits};
  const void* const keys = workspace.input.keys;
  Segment root{.first = 0,
               .count = count,
               .low = 0,
               .high = bits.mask,
               .place = Place::input,
               .bins = {.last = sizes.root_bins - 1},
               .counts = workspace.root_counts,
               .chunks = Count(sizes.root_blocks)};

  // The sample is on its way while the pools are zeroed.
  const bool samples = constant::rank_bits > kNarrowBits && !limits.narrow();
  const Rank sampled = samples ? sampled_rank(operands, keys, root, 0) : 0;
  zero_words(workspace.rows, sizes.row_words);
  zero_words(workspace.counts, sizes.counts);
  const bool leads = blockIdx.x == 0 && threadIdx.x == 0;
  if (leads) workspace.control->grain = sizes.grain;

  bool lowest_first = true;
  if (samples) {
    const Bounds<Rank> sample = ranks_to_cover<kRootThreads>(sampled);
    root.bins = bins_for(root, sample);
    lowest_first = sample.range() > 0 && prefers_lowest_first(sampled, sample, root, limits);
  }
  if (lowest_first) {
    if (blockIdx.x < root.chunks) count_digits(operands, keys, root, limits);
    __syncthreads();
    if (last_to_arrive(&workspace.control->counted_blocks, gridDim.x))
      plan_passes(root, workspace, limits, sizes.grain.tile);
    return;
  }

  if (blockIdx.x < root.chunks) count_bins<kRootThreads>(operands, keys, root, blockIdx.x, root.bins);
  if (!leads) return;
  // To split_levels, the root is a segment that is counted already, and has one chunk for the block that plans it.
  root.counted = true;
  root.chunks = 1;
  workspace.segments[0] = root;
  workspace.chunk_owners[0] = 0;
  workspace.control->levels[0] = {.segments = 1, .chunks = {.count = 1}};
}

}  // namespace radix
