// The kernels for a k that is too large for one block, and for segments of several sections.
//
// finish_lists has made each tile of a list a sorted run. Each pass of merge_lists merges neighbouring runs in pairs,
// from one side of the pool to the other, and keeps only the first k records of each result:
//
//   finish_lists   |######|######|######|###...|        # is a record
//   first pass     |##########...|#########....|
//   second pass    |##########.................|
//
// The host launches the passes that a full list needs. A list that is one run already is left where it is, and
// write_lists then writes its results.
#pragma once

#include "lists.cuh"

namespace top {

// Sorted records in global memory.
struct Run {
  KILN_INLINE Record operator[](int i) const { return records[i]; }

  const Record* records;
  int count;
};

// The passes that make a list one run. After a miss, finish_lists has done that.
KILN_INLINE int passes_of(const List& list) {
  return list.missed ? 0 : 32 - __clz((list.survivors - 1) / kTileRecords);
}

// The merge path search by a whole warp, which probes 32 places at a time. It returns how many of the first `rank`
// records of the merge come from `a`.
KILN_INLINE int search_by_warp(const Run& a, const Run& b, int rank, const Keys& keys) {
  int low = max(rank - b.count, 0);
  int high = min(rank, a.count);
#pragma unroll 1
  while (low < high) {
    const int step = (high - low + 31) / 32;
    const int probe = low + lane() * step;
    const int taken = first_lane<32>([&](int) { return probe >= high || keys(b[rank - 1 - probe], a[probe]); });
    const int lanes = taken < 0 ? 32 : taken;  // Each of these has found that the merge takes its probe.
    high = min(high, low + lanes * step);
    if (lanes > 0) low += (lanes - 1) * step + 1;
  }
  return low;
}

// The block writes records [rank, rank + count) of the merge of `a` and `b` to `to`.
KILN_INLINE void merge_tile(const Run& a, const Run& b, int rank, int count, const Keys& keys, Record* to) {
  using Buffers = LargeBlock::Buffers;
  constexpr int kThreads = constant::threads;
  __shared__ int cuts[2];
  if (warp() < 2) {
    const int cut = search_by_warp(a, b, rank + warp() * count, keys);
    if (lane() == 0) cuts[warp()] = cut;
  }
  __syncthreads();

  // With a comparator that is no strict weak order, the cuts may cross. Both parts must still lie inside their runs.
  const int a_first = cuts[0];
  const int b_first = rank - a_first;
  const int a_count = clamp(cuts[1] - a_first, max(count - (b.count - b_first), 0), count);
  const auto load = [&](int i) { return *(i < a_count ? a.records + a_first + i : b.records + b_first + i - a_count); };
  Record* const buffer = Buffers::keys();
  in_full_batches<kThreads, 4>(threadIdx.x, count, load, [&](int i, const Record& record) { buffer[i] = record; });
  __syncthreads();

  const int own = threadIdx.x * constant::per_thread;
  BlockMerge<Buffers, kThreads, Keys> merge(keys);
  merge.level({.a = 0,
               .a_end = a_count,
               .b = a_count,
               .b_end = count,
               .rank = own,
               .count = min(count - own, int(constant::per_thread)),
               .to = kTileRecords + own});
  const Record* const merged = merge.succeeded() ? buffer + kTileRecords : buffer;
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += kThreads) to[i] = merged[i];
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(constant::threads, 2)
    merge_lists(arg::keys_in keys_in, Count k, arg::op op, Pool pool, int pass) {
  const int used = wait_for_pool(pool);
#pragma unroll 1
  for (int index = blockIdx.x; index < used; index += gridDim.x) {
    const ListTile tile = pool.tiles[index];
    if (tile.tiles == 0) continue;
    const List list(pool, tile, tile.section, index - tile.number, k);
    if (pass >= passes_of(list)) continue;

    const Count run_room = Count(kTileRecords) << pass;
    const Count pair = Count(tile.number & -(2 << pass)) * kTileRecords;
    const auto run_at = [&](Count first) {
      return Run{list.records(pool, pass % 2) + first,
                 items_before(list.survivors, first, min(run_room, Count(list.k)))};
    };
    const Run a = run_at(pair);
    const Run b = run_at(pair + run_room);
    const int rank = tile.number * kTileRecords - pair;
    const int count = items_before(min(a.count + b.count, list.k), rank, kTileRecords);
    if (count == 0) continue;
    merge_tile(a, b, rank, count, Keys(keys_in, op, tile.segment, tile.section),
               list.records(pool, 1 - pass % 2) + pair + rank);
  }
}

KILN_INLINE Run merged_run(const Pool& pool, const List& list) {
  return {list.records(pool, passes_of(list) % 2), list.k};
}

// How many results of the segment's other sections go before the key at `position` of this tile's section.
KILN_INLINE Count rank_among_sections(const arg::keys_in& keys_in, const arg::op& op, const Pool& pool,
                                      const ListTile& tile, int first_tile, Count k, Position position) {
  const Count own = Keys(keys_in, op, tile.segment, tile.section).index(position);
  Count rank = 0;
#pragma unroll 1
  for (int section = 0; section < tile.sections; ++section) {
    if (section == tile.section) continue;
    const Run run = merged_run(pool, List(pool, tile, section, first_tile + (section - tile.section) * tile.tiles, k));
    const Keys keys(keys_in, op, tile.segment, section);
    const bool wins_tie = section < tile.section;
    int low = 0;
#pragma unroll 1
    for (int high = run.count; low < high;) {
      const int middle = low + (high - low) / 2;
      const Count other = keys.index(run[middle].position);
      if (keys.less_at(wins_tie ? own : other, wins_tie ? other : own) != wins_tie) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    rank += low;
  }
  return rank;
}

// A block takes kWriteThreads records of a tile at a time. Their keys lie at random in the input, so it helps to have
// many blocks.
extern "C" __global__ void __launch_bounds__(kWriteThreads, 2)
    write_lists(arg::keys_in keys_in, arg::keys_out keys_out, Count k, arg::op op, arg::indices_out indices_out,
                arg::values_in values_in, arg::values_out values_out, Pool pool) {
  constexpr int kParts = divide_up(kTileRecords, kWriteThreads);
  const Results results{keys_in, keys_out, indices_out, values_in, values_out};
  const Count parts = Count(wait_for_pool(pool)) * kParts;
#pragma unroll 1
  for (Count part = blockIdx.x; part < parts; part += gridDim.x) {
    const int index = part / kParts;
    const ListTile tile = pool.tiles[index];
    if (tile.tiles == 0) continue;
    const int first_tile = index - tile.number;
    const Run run = merged_run(pool, List(pool, tile, tile.section, first_tile, k));
    const int in_tile = part % kParts * kWriteThreads + threadIdx.x;
    Count rank = tile.number * kTileRecords + in_tile;
    if (in_tile >= kTileRecords || rank >= run.count) continue;
    const Position position = run[rank].position;
    if (tile.sections > 1) rank += rank_among_sections(keys_in, op, pool, tile, first_tile, k, position);
    if (rank < k) results.write(tile.segment, rank, tile.section * kSectionLength + position);
  }
}

}  // namespace top
