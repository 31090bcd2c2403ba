// Multi-sequence selection, which is the merge path search for more than two runs. Given a rank, it finds a splitter in
// each run such that the records before the splitters are the `rank` smallest. Those splitters are the rank's cut.
// Records are ordered by key, then by run, then by position, so no two are equal and a rank has exactly one cut.
//
// A team of lanes does the search, with a lane for each run. Each lane keeps a window that holds its splitter:
//
//   run 0   <<<<<<<<[.......|....]>>>>>>>>>>>>       <  is known to lie before the cut, and > after it
//   run 1   <<<<<[.....P.......]>>>>>>>>>>>>>>       P  is the pivot
//   run 2   <<<<<<<<<<<<[..|......]>>>>>>>>>>>       |  is where the pivot would go in another run
//                       low       high
//
// In each round, the team
// 1. chooses a record of one window as the pivot,
// 2. finds where the pivot would go in each of the other windows, which gives its rank, and
// 3. drops from every window the side of the pivot that cannot hold the cut.
//
// It stops once the windows' lower or upper ends are within the pass's tolerance of the rank. On random keys that takes
// three or four rounds.
#pragma once

#include "kiln/device/merge_run.cuh"
#include "kiln/device/warp.cuh"

namespace kiln::merging {

// Neighbouring lanes of a warp, whose number is a power of two that is known only at run time. The whole warp calls
// each function.
class Team {
 public:
  KILN_INLINE explicit Team(int lanes) : lanes_(lanes), way_(threadIdx.x % lanes) {}

  // This lane's number in the team.
  KILN_INLINE int way() const { return way_; }
  KILN_INLINE Count from_way(Count value, int way) const { return __shfl_sync(kAllLanes, value, way, lanes_); }
  KILN_INLINE Count from_last(Count value) const { return from_way(value, lanes_ - 1); }
  KILN_INLINE Count inclusive_sum(Count value) const {
    for (int distance = 1; distance < lanes_; distance *= 2) {
      const Count below = __shfl_up_sync(kAllLanes, value, distance, lanes_);
      if (way_ >= distance) value += below;
    }
    return value;
  }
  KILN_INLINE Count sum(Count value) const { return from_last(inclusive_sum(value)); }
  // The number of lanes for which `holds`. The two shifts drop the votes of the warp's other teams.
  KILN_INLINE int count(bool holds) const {
    return __popc(__ballot_sync(kAllLanes, holds) >> (lane() - way_) << (32 - lanes_));
  }

 private:
  int lanes_;
  int way_;
};

// Positions [low, high) of a run.
struct Window {
  KILN_INLINE Count size() const { return high - low; }

  Count low;
  Count high;
};

// Step 1. It guesses where the cut lies in each window, and takes the guess of one window as the pivot.
//
// The usual guess is that the runs interleave evenly, as random keys do, so that the cut lies equally far through every
// window. After such a guess has failed to halve the error, the next one is that the windows follow each other, as they
// do in sorted input.
class PivotChooser {
  // 2^32 divided by the golden ratio. Its multiples, modulo 2^32, are spread evenly.
  static constexpr unsigned kGoldenStep = 0x9e3779b9;

 public:
  struct Choice {
    int pivot_way;
    Count guess;  // a position in this lane's run
  };

  // Of the `total` records in the team's windows, `wanted` lie before the cut, and `through` in the windows up to and
  // including this lane's. `error` is by how many records the windows' nearer ends miss the cut.
  KILN_INLINE Choice choose(const Team& team, Window window, Count through, Count total, Count wanted, Count error) {
    interleaved_ = !interleaved_ || error <= last_error_ / 2;
    last_error_ = error;
    // With the windows laid end to end, the one that holds this record gives the pivot. Among interleaved runs any
    // would do, and changing it from round to round narrows down where a long stretch of equal keys is cut.
    const Count record = interleaved_ ? Count(__umul64hi(total, Count(fraction_) << 32)) : wanted;
    const int pivot_way = team.count(through <= record);
    const Count offset =
        interleaved_ ? Count(double(window.size()) * wanted / total) : wanted - (through - window.size());
    return {.pivot_way = pivot_way, .guess = window.low + min(offset, window.size() - 1)};
  }

  // As a step of its own, this also gives the search's loop one place where all lanes meet again. Inside choose(), it
  // makes the compiler guard the shuffles against divergence, which costs 50 instructions and a spill.
  KILN_INLINE void next_round() { fraction_ += kGoldenStep; }

 private:
  bool interleaved_ = true;
  Count last_error_ = 1LL << 62;
  unsigned fraction_ = 1U << 31;  // How far through all the windows the next pivot's is chosen, in units of 2^-32.
};

// Step 2. It returns how many records of `run` come before the pivot, which is known to be between the ends of
// `window`. Keys that equal the pivot come before it if this run is an `earlier_run` than the pivot's.
//
// This is a binary search with two changes. The first two probes lie on either side of the `guess`, and on random keys
// they usually enclose the answer. And all probes lie at multiples of large powers of two, so that other searches
// probe the same keys and find them in the cache.
template <class Key, class Less>
KILN_INLINE Count rank_pivot(const Key* run, Window window, Count guess, const Key& pivot, bool earlier_run,
                             const Less& less) {
  auto [low, high] = window;
  // On random keys, a guess is off by about the square root of its distance from the window's nearer end. The margin is
  // a power of two near four times that.
  const int distance_bits = 64 - __clzll(min(guess - low, high - guess));
  const Count margin = 4LL << distance_bits / 2;
  for (int probes = 0; low < high; ++probes) {
    Count probe = probes == 0 ? (guess - margin / 2) & -margin : (guess + margin + margin / 2) & -margin;
    if (probes >= 2 || probe <= low || probe > high) {
      // This is the position in (low, high] that has the most trailing zero bits.
      probe = high & -(1LL << (63 - __clzll(low ^ high)));
    }
    // This is `earlier_run ? !less(pivot, key) : less(key, pivot)`, with one call that all lanes make together.
    const Key key = run[probe - 1];
    const bool before_pivot = less(pick(earlier_run, pivot, key), pick(earlier_run, key, pivot)) != earlier_run;
    if (before_pivot) {
      low = probe;
    } else {
      high = probe - 1;
    }
  }
  return low;
}

// Returns this lane's splitter, in a cut whose rank is within `tolerance` of run.rank. The whole warp calls it, so a
// team that is done keeps taking part in the shuffles until all are.
template <class Key, class Less>
KILN_INLINE Count find_cut(const Key* keys, const Run& run, int tolerance, const Team& team, const Less& less) {
  Window window{.low = 0, .high = run.length};
  Count wanted = run.rank;  // This many records of the team's windows lie before the cut.
  for (PivotChooser chooser;; chooser.next_round()) {
    const Count through = team.inclusive_sum(window.size());
    const Count total = team.from_last(through);
    const Count error = min(wanted, total - wanted);  // of the lower ends or the upper ends, whichever are nearer
    const bool done = error <= tolerance;
    if (__all_sync(kAllLanes, done)) return wanted == error ? window.low : window.high;

    const auto [pivot_way, guess] = chooser.choose(team, window, through, total, wanted, error);
    const Count pivot_position = team.from_way(run.first + guess, pivot_way);
    const bool has_pivot = team.way() == pivot_way;

    Count splitter = window.low;
    if (!done) {
      splitter = has_pivot ? guess
                           : rank_pivot(keys + run.first, window, clamp(guess, window.low, window.high),
                                        Key(keys[pivot_position]), team.way() < pivot_way, less);
    }
    const Count before_pivot = team.sum(splitter - window.low);
    if (done) continue;

    // Step 3. The pivot itself is dropped either way, so the search ends whatever the comparator does.
    if (before_pivot < wanted) {
      window.low = splitter + has_pivot;
      wanted -= before_pivot + 1;
    } else {
      window.high = splitter;
    }
  }
}

}  // namespace kiln::merging
