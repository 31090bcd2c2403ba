// How a block produces a tile of the output of a pass. merge_pass.hpp explains the terms.
//
// 1. One warp reads the tile's cut and the next one. Between them lies the tile's piece of each run.
// 2. The warps load the pieces into the first buffer, with one bulk copy (TMA) for each piece and column.
// 3. The block merges the pieces.
//
// A bulk copy moves aligned 16-byte words. So each piece is padded to whole granules with its neighbours in the run,
// which the merge skips. A piece's skew is its padding in front.
//
//   granules       |       |       |       |       |       |       |
//   first buffer   |. . 0 0 0 0 0 .|1 1 1 1 1 1 . .|. . . 2 2 2 2 2|
#pragma once

#include "kiln/device/copy.cuh"
#include "kiln/device/merge_records.cuh"
#include "kiln/device/merge_run.cuh"
#include "kiln/device/multiway_merge.cuh"

namespace kiln::merging {

// The pieces of a tile. Those past the last run are empty. It lives in shared memory.
template <class Buffers, int Threads, int Granule>
class Pieces {
  using Key = typename Buffers::Key;
  using Value = typename Buffers::Value;

 public:
  // Step 1, by one warp with a lane for each run. A barrier must follow.
  KILN_INLINE void plan(const Pass& pass, unsigned tile) {
    const Run run(pass, tile, lane());
    const Count* cuts = pass.cuts + Count(tile) * pass.lanes + lane();
    const bool has_run = lane() < pass.ways;
    Count begin = has_run ? cuts[0] : 0;
    Count end = has_run && !run.last_tile ? cuts[pass.lanes] : run.length;
    if (*pass.crossed) {
      // The cuts are of no use, so every tile takes the records that lie where it is planned to go.
      const Count planned = run.group + run.rank - run.first;
      begin = clamp<Count>(planned, 0, run.length);
      end = run.last_tile ? run.length : clamp<Count>(planned + pass.tile_length, 0, run.length);
    }
    const int length = end - begin;
    const int skew = skew_of(run.first + begin);
    const int padded_length = length > 0 ? whole_granules(skew + length) : 0;

    // One scan sums both lengths, each in 16 bits.
    static_assert(Buffers::kCapacity < 1 << 15);
    const auto plus = [](auto a, auto b) { return a + b; };
    const int sums = warp_scan(padded_length << 16 | length, 32, plus);
    const Count records_before_tile = warp_fold(begin, 32, plus);
    const int place = (sums >> 16) - padded_length + (length > 0 ? skew : 0);
    in_shared_.describe(pass.lanes, place, length, sums & 0xffff);
    source_[lane()] = run.first + begin;
    if (lane() == 0) destination_ = run.group + records_before_tile;
  }

  // One warp asks for a later tile's pieces to be brought into L2.
  static KILN_INLINE void prefetch(const Pass& pass, unsigned tile) {
    if (tile >= pass.tiles || lane() >= pass.ways || *pass.crossed) return;
    const Run run(pass, tile, lane());
    const Count* cuts = pass.cuts + Count(tile) * pass.lanes + lane();
    const Count begin = run.first + cuts[0];
    const Count end = run.first + (run.last_tile ? run.length : cuts[pass.lanes]);
    prefetch_bytes(global_column<Key>(pass.from.keys) + begin, global_column<Key>(pass.from.keys) + end);
    if constexpr (Buffers::kHasValues)
      prefetch_bytes(global_column<Value>(pass.from.values) + begin, global_column<Value>(pass.from.values) + end);
  }

  // Steps 2 and 3, by the whole block. It returns the place of the result in the buffers.
  template <class Less>
  KILN_INLINE int merge(Loads<Threads>& loads, const Pass& pass, const Less& less) const {
    // If the merge fails, a retry loads the pieces again and leaves them unmerged. As a loop, this has one copy of the
    // load. The merge's result gets the skew of its destination, so that it too moves by bulk copy.
    int place = kMergeFailed;
#pragma unroll 1
    for (bool retry = false; place < 0; retry = true) {
      load(loads, pass, /*unpadded=*/retry);
      place = retry ? 0 : in_shared_.merge(pass.lanes, skew_of(destination_), less);
    }
    return place;
  }

  // Where the tile starts in pass.to, and its records.
  KILN_INLINE Count destination() const { return destination_; }
  KILN_INLINE int length() const { return in_shared_.total_length(); }

 private:
  static KILN_INLINE int skew_of(Count position) { return position & (Granule - 1); }
  static KILN_INLINE int whole_granules(int records) { return (records + Granule - 1) & -Granule; }

  // Step 2. If they are `unpadded`, the pieces lie end to end from place 0 instead, ready to be stored as they are.
  KILN_INLINE void load(Loads<Threads>& loads, const Pass& pass, bool unpadded) const {
#pragma unroll 1
    for (int way = warp(); way < pass.ways; way += Threads / 32) {
      const int length = in_shared_.length(way);
      if (length == 0) continue;
      // The padding stops at the first run's start and the last one's end, since nothing may have written beyond them.
      const int skew = unpadded ? 0 : min(Count(skew_of(source_[way])), source_[way] - pass.first);
      const Count source = source_[way] - skew;
      const int trailing = skew_of(-(source_[way] + length));
      const int count = unpadded ? length : items_before(pass.end, source, skew + length + trailing);
      const int place = unpadded ? in_shared_.records_before(way) : in_shared_.place(way) - skew;
      loads.template start<32>(Buffers::keys() + place, global_column<Key>(pass.from.keys) + source, count);
      if constexpr (Buffers::kHasValues)
        loads.template start<32>(Buffers::values() + place, global_column<Value>(pass.from.values) + source, count);
    }
    __syncthreads();  // Every warp must have started its copies before thread 0 waits for them.
    loads.finish();
  }

  Count source_[kMostWays];  // where each starts in pass.from
  MultiwayMerge<Buffers, Threads> in_shared_;
  Count destination_;
};

}  // namespace kiln::merging
