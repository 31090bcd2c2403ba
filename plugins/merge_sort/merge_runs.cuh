#pragma once

#include "cut.cuh"
#include "merge.cuh"

namespace sorting {

// The pieces that a tile takes from its runs. Entries past the last run are empty.
struct Pieces {
  Count source[kMostWays];    // in the input array
  int place[kMostWays];       // on the first side, at the same offset within a granule as the source
  int before[kMostWays + 1];  // the records of the earlier pieces
  int threads_before[kMostWays];
  Count first;  // of the tile in the output array
  int share;    // records for each thread
};

// Warp 0 fills them in. If the cuts are broken, the tile is just the records that lie at its planned place.
KILN_INLINE void plan_pieces(Pieces& pieces, const Pass& pass) {
  const Run run(pass, blockIdx.x, lane());
  const Count* cuts = pass.cuts + Count(blockIdx.x) * pass.lanes + lane();
  const bool real = lane() < pass.ways;
  Count begin = real ? cuts[0] : 0;
  Count end = real && !run.last_tile ? cuts[pass.lanes] : run.length;
  if (*pass.broken) {
    begin = clamp<Count>(run.group + run.rank - run.first, 0, run.length);
    end = run.last_tile ? run.length : clamp<Count>(run.group + run.rank + pass.tile_length - run.first, 0, run.length);
  }
  const int length = end - begin;
  const int skew = (run.first + begin) & (granule - 1);
  const int padded = length > 0 ? (skew + length + granule - 1) & -granule : 0;

  const auto plus = [](auto a, auto b) { return a + b; };
  const int through = warp_scan(padded << 16 | length, 32, plus);
  const Count skipped = warp_fold(begin, 32, plus);
  // Each merge of a level rounds its threads up. An odd share keeps their stores out of each other's banks.
  const int spare = threads - pass.lanes / 2;
  const int share = ((from_lane(through, 31) & 0xffff) + spare - 1) / spare | 1;
  pieces.source[lane()] = run.first + begin;
  pieces.place[lane()] = (through >> 16) - padded + (length > 0 ? skew : 0);
  pieces.before[lane() + 1] = through & 0xffff;
  pieces.threads_before[lane()] = ((through & 0xffff) - length) / share;
  if (lane() == 0) pieces.before[0] = 0, pieces.first = run.group + skipped, pieces.share = share;
}

// A warp asks for a later tile's pieces to be brought into L2.
KILN_INLINE void prefetch_pieces(const Pass& pass, Arrays from, unsigned tile) {
  if (tile >= pass.tiles || lane() >= pass.ways || *pass.broken) return;
  const Run run(pass, tile, lane());
  const Count* cuts = pass.cuts + Count(tile) * pass.lanes + lane();
  const Count begin = run.first + cuts[0];
  const Count end = run.first + (run.last_tile ? run.length : cuts[pass.lanes]);
  prefetch_bytes(global_column<Key>(from.keys) + begin, global_column<Key>(from.keys) + end);
  if constexpr (has_values)
    prefetch_bytes(global_column<Value>(from.values) + begin, global_column<Value>(from.values) + end);
}

// Each piece is rounded out to whole granules, which makes it one bulk copy, unless it is to be `packed` for output.
KILN_INLINE void load_pieces(Loads<threads>& loads, const Pieces& pieces, const Pass& pass, Arrays from, bool packed) {
#pragma unroll 1
  for (int way = warp(); way < pass.ways; way += threads / 32) {
    const int length = pieces.before[way + 1] - pieces.before[way];
    if (length == 0) continue;
    const int skew = packed ? 0 : pieces.source[way] & (granule - 1);
    const Count source = pieces.source[way] - skew;
    const int count = packed ? length : items_before(pass.n, source, (skew + length + granule - 1) & -granule);
    const int place = packed ? pieces.before[way] : pieces.place[way] - skew;
    loads.start<32>(shared_keys() + place, global_column<Key>(from.keys) + source, count);
    if constexpr (has_values)
      loads.start<32>(shared_values() + place, global_column<Value>(from.values) + source, count);
  }
  __syncthreads();
  loads.finish();
}

// Merges neighbouring pieces, level by level. Returns the place of the result, or -1 if the comparator broke it.
KILN_INLINE int merge_pieces(const Pieces& pieces, int lanes, const Less& less) {
  Merger merger(less);
  // Results lie as the output does within a granule, so that they leave in one bulk copy.
  const int skew = pieces.first & (granule - 1);
  int from = skew;
#pragma unroll 1
  for (int width = 1; width < lanes; width *= 2) {
    // Merge number m has the threads from threads_before + m on.
    int m = 0;
    for (int step = lanes / (4 * width); step > 0; step /= 2) {
      if (pieces.threads_before[(m + step) * 2 * width] + m + step <= threadIdx.x) m += step;
    }
    const int way = 2 * width * m;
    const int begin = pieces.before[way];
    const int middle = pieces.before[way + width];
    const int end = pieces.before[way + 2 * width];
    const int a = width == 1 ? pieces.place[way] : from + begin;
    const int b = width == 1 ? pieces.place[way + 1] : from + middle;
    const int rank = (threadIdx.x - pieces.threads_before[way] - m) * pieces.share;
    from = from == skew ? side + skew : skew;
    merger.level(
        {a, a + middle - begin, b, b + end - middle, rank, min(end - begin - rank, pieces.share), from + begin + rank});
  }
  return merger.succeeded() ? from : -1;
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    merge_runs(arg::keys_out keys_out, arg::op op, arg::values_out values_out, Stash stash, Pass pass, Arrays from,
               Arrays to, int tiles_ahead) {
  __shared__ Pieces pieces;
  Loads<threads> loads;
  wait_for_previous_kernel();
  admit_next_kernel();
  if (warp() == 0) plan_pieces(pieces, pass);
  if (warp() == 1) prefetch_pieces(pass, from, blockIdx.x + tiles_ahead);
  __syncthreads();

  int place = -1;
#pragma unroll 1
  for (bool merges = true; place < 0; merges = false) {
    load_pieces(loads, pieces, pass, from, !merges);
    place = merges ? merge_pieces(pieces, pass.lanes, Less{op, stash}) : 0;
  }
  store_records(to, keys_out, values_out, pieces.first, place, pieces.before[kMostWays]);
}

}  // namespace sorting
