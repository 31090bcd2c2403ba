// Finds where each tile of a pass starts in each of its runs. A team of `lanes` lanes takes a tile, with a lane for
// each run.
//
// Records are ordered by key, then run, then position, so no two are equal and any rank has one cut. Each lane keeps a
// window that holds its part of that cut. The team picks a pivot, ranks it in every window, and drops what lies on the
// wrong side. It stops within the pass's tolerance of the rank, which on random keys takes three or four pivots.
#pragma once

#include "records.cuh"

namespace sorting {

// One of the runs that a tile draws on.
struct Run {
  KILN_INLINE Run(const Pass& pass, unsigned tile, int way)
      : group(Count(tile / pass.group_tiles) * pass.run_length * pass.ways),
        first(group + way * pass.run_length),
        length(way < pass.ways ? clamp<Count>(pass.n - first, 0, pass.run_length) : 0),
        rank(Count(tile % pass.group_tiles) * pass.tile_length),
        last_tile(tile + 1 == pass.tiles || (tile + 1) % pass.group_tiles == 0) {}

  Count group;  // where its group starts
  Count first;
  Count length;
  Count rank;      // where in the group the tile is meant to start
  bool last_tile;  // of the group
};

class Team {
 public:
  KILN_INLINE explicit Team(int lanes) : lanes_(lanes), way(threadIdx.x % lanes) {}

  KILN_INLINE Count from(Count value, int source) const { return __shfl_sync(kAllLanes, value, source, lanes_); }
  KILN_INLINE Count last(Count value) const { return from(value, lanes_ - 1); }
  KILN_INLINE Count sum_through(Count value) const {
    for (int d = 1; d < lanes_; d *= 2) {
      const Count below = __shfl_up_sync(kAllLanes, value, d, lanes_);
      if (way >= d) value += below;
    }
    return value;
  }
  KILN_INLINE int count(bool holds) const {
    return __popc(__ballot_sync(kAllLanes, holds) >> (lane() - way) << (32 - lanes_));
  }

 private:
  int lanes_;

 public:
  const int way;
};

// How many of run[0, high) come before the pivot, given that the first `low` do. The first two probes try to fence in
// the `guess`, as they will on random keys. Probes lie at round places, so that other searches meet them again in the
// cache.
KILN_INLINE Count rank_pivot(const Key* run, Count low, Count high, Count guess, const Key& pivot, bool wins_ties,
                             const Less& less) {
  const Count margin = 4LL << (64 - __clzll(min(guess - low, high - guess))) / 2;
  for (int tries = 0; low < high; ++tries) {
    Count probe = tries == 0 ? (guess - margin / 2) & -margin : (guess + margin + margin / 2) & -margin;
    if (tries >= 2 || probe <= low || probe > high) probe = high & -(1LL << (63 - __clzll(low ^ high)));
    const Key key = run[probe - 1];
    if (less(pick(wins_ties, pivot, key), pick(wins_ties, key, pivot)) != wins_ties) {
      low = probe;
    } else {
      high = probe - 1;
    }
  }
  return low;
}

KILN_INLINE Count find_cut(const Pass& pass, const Key* keys, const Run& run, const Team& team, const Less& less) {
  Count low = 0;
  Count high = run.length;
  Count wanted = run.rank;  // of the records in the windows
  Count last_error = 1LL << 62;
  unsigned turn = 1U << 31;  // a fraction, which golden-ratio steps spread evenly
  for (bool spread = true;; turn += 0x9e3779b9) {
    const Count through = team.sum_through(high - low);
    const Count total = team.last(through);
    const Count error = min(wanted, total - wanted);
    const bool done = error <= pass.tolerance;
    if (__all_sync(kAllLanes, done)) return wanted == error ? low : high;

    // The first guess is that all windows are alike, and the pivot lies as far into its own. If that did not halve the
    // error, the next is that they follow each other, as in sorted input. The pivot's run varies, which narrows
    // down where a long stretch of equal keys is cut.
    spread = !spread || error <= last_error / 2;
    last_error = error;
    const int owner = team.count(through <= (spread ? Count(__umul64hi(total, Count(turn) << 32)) : wanted));
    const Count offset = spread ? Count(double(high - low) * wanted / total) : wanted - (through - (high - low));
    const Count place = low + min(offset, high - low - 1);
    const Count pivot = team.from(run.first + place, owner);

    Count cut = low;
    if (!done)
      cut = team.way == owner ? place
                              : rank_pivot(keys + run.first, low, high, clamp(place, low, high), Key(keys[pivot]),
                                           team.way < owner, less);
    const Count before = team.last(team.sum_through(cut - low));
    if (done) continue;
    if (before < wanted) {
      low = cut + (team.way == owner);
      wanted -= before + 1;
    } else {
      high = cut;
    }
  }
}

// Each block also finds the next block's first cut, so that it can check that all of its own cuts are in order.
extern "C" __global__ void __launch_bounds__(kCutThreads, sizeof(Key) <= 8 ? 3 : 1)
    cut_runs(arg::op op, Stash stash, Pass pass, Arrays from) {
  __shared__ Count cuts[kCutThreads];
  const int teams = pass.teams;
  const int index = threadIdx.x / pass.lanes;
  const unsigned tile = blockIdx.x * (teams - 1) + index;
  const Team team(pass.lanes);
  const Run run(pass, tile < pass.tiles ? tile : 0, team.way);
  wait_for_previous_kernel();
  admit_next_kernel();
  if (index < teams) cuts[threadIdx.x] = find_cut(pass, global_column<Key>(from.keys), run, team, Less{op, stash});
  __syncthreads();
  if (index >= teams - 1 || tile >= pass.tiles) return;
  pass.cuts[Count(tile) * pass.lanes + team.way] = cuts[threadIdx.x];
  if (!run.last_tile && cuts[threadIdx.x] > cuts[threadIdx.x + pass.lanes]) *pass.broken = 1;
}

}  // namespace sorting
