// Moves the wide columns, with a launch for each step:
//
//   stash    before the sort   stash[i] = in[i], and order[i] = kInNoSegment
//   gather   after the sort    out[i] = stash[order[i]], for each item that lies in a segment
//
// Reading an iterator may call an operator, which must not see the items that lie in no segment. So unless the wide
// inputs are plain arrays, one more step comes first, and only the items that it marks are stashed:
//
//   mark     on zeroed `order`   order[i] = 1, for each item that lies in a segment
#pragma once

#include "columns.cuh"
#include "kiln/device/merge_stash.cuh"

namespace segment_sort {

constexpr Index kInNoSegment = ~0U;

// Each segment gets a warp, or several if there are more warps than segments.
KILN_INLINE void mark_items(const Segments& segments, Index* marks) {
  const Count warps = Count(gridDim.x) * (kMoveThreads / 32);
  const Count team = max(warps / max(segments.count, Count{1}), Count{1});
#pragma unroll 1
  for (Count w = Count(blockIdx.x) * (kMoveThreads / 32) + warp(); w < segments.count * team; w += warps) {
    // With a stride these are positions and not items, but all segments together have the same ones.
    const Segment segment = segments[w / team];
#pragma unroll 1
    for (Count i = w % team * 32 + lane(); i < segment.length; i += team * 32) marks[segment.first + i] = 1;
  }
}

extern "C" __global__ void __launch_bounds__(kMoveThreads)
    move_wide(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::values_in values_in,
              arg::values_out values_out, arg::segments segment_count, arg::begin begin, arg::end end, Axis axis,
              Workspace workspace, WideStep step) {
  if constexpr (wide_keys || wide_values) {
    Index* const order = workspace.order;
    if (step == WideStep::mark) {
      const Segments segments{begin, end, segment_count, n, axis};
      if (arg::n::on_device() || arg::segments::on_device()) segments.check_counts();
      return mark_items(segments, order);
    }
    const bool gathers = step == WideStep::gather;
    const auto in_gap = [&](Count i) {
      return step != WideStep::stash_all && order[i] == (gathers ? kInNoSegment : 0);
    };

    constexpr int kTileItems = constant::move_tile_items;
    constexpr int kLargerItem = sizeof(keys_in[0]) > sizeof(values_in[0]) ? sizeof(keys_in[0]) : sizeof(values_in[0]);
    __shared__ __align__(128) char shared[kTileItems * kLargerItem];
    Loads<kMoveThreads> loads;
    const Count items = n;
    for_own_tiles(n, ceil_div(items, kTileItems), [&](unsigned tile) {
      const Count first = Count(tile) * kTileItems;
      const int count = items_before(items, first, kTileItems);
      bool has_gap = false;
      for (int i = threadIdx.x; i < count; i += kMoveThreads) has_gap |= in_gap(first + i);
      has_gap = __syncthreads_or(has_gap);

      const auto move_column = [&](const auto& in, const auto& out, void* stash) {
        using Item = decltype(in[0]);
        auto* const held = reinterpret_cast<Item*>(shared);
        if (has_gap) {
#pragma unroll 1
          for (Count i = first + threadIdx.x; i < first + count; i += kMoveThreads) {
            if (in_gap(i)) continue;
            if (gathers) {
              out.store(i, global_column<Item>(stash)[order[i]]);
            } else {
              global_column<Item>(stash)[i] = in[i];
            }
          }
        } else if (gathers) {
          gather_stashed_tile(held, out, stash, order, first, count);
        } else {
          stash_tile(loads, held, in, stash, first, count);
        }
        __syncthreads();  // The next column overwrites the tile.
      };
      if constexpr (wide_keys) move_column(keys_in, keys_out, workspace.stash.keys);
      if constexpr (wide_values) move_column(values_in, values_out, workspace.stash.values);
      for (int i = threadIdx.x; !gathers && i < count; i += kMoveThreads) order[first + i] = kInNoSegment;
    });
  }
}

}  // namespace segment_sort
