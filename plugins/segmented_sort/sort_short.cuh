// The first kernel. It sorts the short segments, and puts all others on lists.
//
// A warp works by itself through a batch of neighbouring segments, in rounds. In each round,
// 1. each lane reads the offsets of one of the next 32 segments,
// 2. the warp takes as many of those as its lanes can sort, and gives each a team of lanes,
// 3. it loads them into its part of shared memory, sorts them by tags or else by merging, and stores them.
//
//   segment   | 0       | 1 |    2 is listed    | 3                      | 4     | 5 waits for the next round
//   lanes       0   1     2                       3   4   5  ...  30       31
#pragma once

#include "kiln/device/sums.cuh"
#include "lists.cuh"
#include "tag_sort.cuh"
#include "team_sort.cuh"

namespace segment_sort {

constexpr int kLongestShort = 32 * constant::short_share;
constexpr int kShortWarps = kShortThreads / 32;
using ShortBuffers = Types<kShortWarps * warp_places(kLongestShort)>::Buffers;

// The number of this warp, in a way that tells the compiler that all lanes have the same. It then knows that they stay
// together in loops that depend on it, and does not guard each shuffle against divergence.
KILN_INLINE int uniform_warp() { return __shfl_sync(kAllLanes, warp(), 0); }

// The segments of a round. The whole warp calls each function.
class Round {
 public:
  // Step 2. `length` is that of this lane's segment, or 0 if it is not short.
  KILN_INLINE explicit Round(int length) {
    // One scan sums both the lanes and the records, each in 16 bits.
    static_assert(32 * kLongestShort < 1 << 16);
    const int sums = warp_inclusive_sum(lanes_for(length, constant::short_share) << 16 | length);
    lanes_through_ = sums >> 16;
    segments_ = __popc(__ballot_sync(kAllLanes, lanes_through_ <= 32));
    records_ = from_lane(sums, segments_ - 1) & 0xffff;
    before_ = (sums & 0xffff) - length;
    length_ = lane() < segments_ ? length : 0;
    longest_ = warp_largest(length_);
    filled_ = __ballot_sync(kAllLanes, length_ > 0);

    // If all segments had one length that is a multiple of 4, the teams would keep meeting in a few banks. A gap of one
    // place after each segment prevents that.
    if (longest_ % 4 == 0 && records_ == longest_ * __popc(filled_) && longest_ > 0 && longest_ <= kLongestWithGap) {
      reciprocal_ = (1 << kFractionBits) / longest_ + 1;
    }
  }

  KILN_INLINE int segments() const { return segments_; }
  KILN_INLINE int records() const { return records_; }

  // Step 3. `first` is the index of the first item of this lane's segment. Items from `n` on are not prefetched.
  // `tag_failures` counts the rounds in a row that tags have failed to sort.
  KILN_INLINE void sort(const Inputs& inputs, const Outputs& outputs, Count first, Count stride, Count n,
                        const Less& less, int& tag_failures) const {
    // Segments that lie end to end are copied as one range, with coalesced accesses. Others are copied by their teams.
    const Count start = from_lane(first - before_, __ffs(filled_) - 1);
    const bool one_range = __all_sync(kAllLanes, length_ == 0 || first - before_ == start) && stride == 1;
    if (one_range) {
      // A round that waits for memory several times first asks for the next one's items, which probably follow.
      if (records_ > 32 * kLoadsInFlight && lane() == 0) {
        inputs.keys.prefetch(start + records_, min(start + 2 * records_, n));
        inputs.values.prefetch(start + records_, min(start + 2 * records_, n));
      }
      load_range(inputs, start);
    }

    const bool tries_tags =
        constant::tags > 0 && longest_ > kLongestAlone && longest_ <= kLongestTagged && tag_failures < kMostTagFailures;
    const Team team = form_teams(longest_ <= kLongestAlone || tries_tags ? constant::short_share : choose_share());
    Membership own = team.membership;
    if (!one_range) {
      load_by_team<ShortBuffers, kLoadsInFlight>(own, team.members, inputs, from_lane(first, team.segment), stride);
    }
    __syncwarp();

    int buffer = ShortBuffers::kCapacity;
    bool merges = true;
    if constexpr (constant::tags > 0) {
      if (tries_tags) {
        merges = !Tags(own, team.members, longest_).sort<ShortBuffers>(less);
        tag_failures = merges ? tag_failures + 1 : 0;
        __syncwarp();
      }
    }
    if (merges) buffer = merge(team, inputs, first, stride, less);

    if (one_range) {
      store_range(outputs, start, buffer);
    } else {
      const Count team_first = from_lane(first, team.segment);
#pragma unroll 1
      for (int i = own.member; i < own.length; i += team.members) {
        outputs.write(team_first + i * stride, ShortBuffers::load(buffer + own.place + i));
      }
    }
    __syncwarp();  // The next round overwrites the buffers.
  }

 private:
  // Up to this length, `reciprocal_` divides every record's number exactly.
  static constexpr int kLongestWithGap = 256;
  static constexpr int kFractionBits = 20;
  // The loads that a lane starts before it waits. With 5, a warp loads 160 records at once, which is nearly always all
  // of a round of tiny segments. Large records have registers for fewer.
  static constexpr int kLoadsInFlight = sizeof(ShortBuffers::Record) <= 8 ? 5 : 2;
  // A round of segments no longer than this needs neither merges nor tags: each lane sorts its own in registers.
  static constexpr int kLongestAlone =
      constant::piece < constant::short_share ? constant::piece : constant::short_share;
  // After so many failures in a row, the keys do not seem to suit tags, and the rest of the batch is merged at once.
  static constexpr int kMostTagFailures = 2;

  struct Team {
    Membership membership;
    int members;
    int segment;  // the lane that read its offsets
    int share;
  };

  // Sorts the segments by merging, and returns their buffer.
  KILN_INLINE int merge(const Team& team, const Inputs& inputs, Count first, Count stride, const Less& less) const {
    // With an odd share, the members meet in fewer banks. A longer one may leave a team's last member idle.
    const int share = min(team.share | 1, longest_);
    const Sorted sorted = sort_by_teams<ShortBuffers, 32>(team.membership, share, longest_, less);
    // If the comparator made a merge fail, that segment alone is loaded again, and stays unsorted.
    if (const unsigned failed = __ballot_sync(kAllLanes, sorted.saw_failure); !Less::kTakesAnyBits && failed != 0) {
      const Count team_first = from_lane(first, team.segment);
      Membership own = team.membership;
      own.place += sorted.buffer;
      if (failed >> (lane() - own.member) << (32 - team.members) != 0) {
        load_by_team<ShortBuffers>(own, team.members, inputs, team_first, stride);
      }
      __syncwarp();
    }
    return sorted.buffer;
  }

  // The place in the first buffer of the round's first record, and of its record number i.
  static KILN_INLINE int first_place() { return warp() * warp_places(kLongestShort) + 1; }
  KILN_INLINE int place_of(int i) const { return first_place() + i + (i * reciprocal_ >> kFractionBits); }

  static KILN_INLINE int lanes_for(unsigned length, unsigned share) { return (length + share - 1) / share; }

  // The shortest odd share for which the teams are sure to have 32 lanes at most. Each of them rounds its size up.
  KILN_INLINE int choose_share() const {
    const int teams = __popc(filled_);
    if (records_ - teams > (constant::short_share - 2) * (32 - teams)) return constant::short_share;
    return max((records_ - teams + 31 - teams) / unsigned(32 - teams), kLeastShare) | 1;
  }

  // Gives each segment a lane for every `share` records.
  KILN_INLINE Team form_teams(int share) const {
    if (longest_ <= share)
      return {{.place = place_of(length_ > 0 ? before_ : 0), .length = length_, .member = 0}, 1, lane(), share};
    int members = lanes_for(length_, constant::short_share);
    int lanes_through = lanes_through_;
    if (share != constant::short_share) {
      members = lanes_for(length_, share);
      lanes_through = warp_inclusive_sum(members);
    }
    // A binary search finds the first segment whose team reaches past this lane.
    int segment = 0;
#pragma unroll
    for (int step = 16; step > 0; step /= 2) {
      if (from_lane(lanes_through, segment + step - 1) <= lane()) segment += step;
    }
    const int team_end = from_lane(lanes_through, segment);
    const int team_members = from_lane(members, segment);
    const int length = from_lane(length_, segment);
    const int place = place_of(from_lane(before_, segment));
    // The lanes that are left over each make a team with no records.
    if (length == 0 || team_end <= lane())
      return {{.place = first_place(), .length = 0, .member = 0}, 1, segment, share};
    return {
        {.place = place, .length = length, .member = lane() - (team_end - team_members)}, team_members, segment, share};
  }

  // Calls `body(i, place)` for each of this lane's batches of records. A batch is records i, i + 32 and so on, and
  // `place(k)` gives the place of record i + k. Without gaps, those places need no arithmetic.
  template <class Body>
  KILN_INLINE void for_batches(Body body) const {
    if (reciprocal_ == 0) {
#pragma unroll 1
      for (int i = lane(); i < records_; i += 32 * kLoadsInFlight)
        body(i, [&](int k) { return first_place() + i + k; });
    } else {
#pragma unroll 1
      for (int i = lane(); i < records_; i += 32 * kLoadsInFlight) body(i, [&](int k) { return place_of(i + k); });
    }
  }

  KILN_INLINE void load_range(const Inputs& inputs, Count start) const {
    for_batches([&](int i, auto place) {
      ShortBuffers::Record held[kLoadsInFlight]{};
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        if (k == 0 || i + 32 * k < records_) held[k] = inputs.read<ShortBuffers>(start + i + 32 * k);
      }
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        if (k == 0 || i + 32 * k < records_) ShortBuffers::store(place(32 * k), held[k]);
      }
    });
  }

  KILN_INLINE void store_range(const Outputs& outputs, Count start, int buffer) const {
    for_batches([&](int i, auto place) {
      ShortBuffers::Record held[kLoadsInFlight]{};
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        if (k == 0 || i + 32 * k < records_) held[k] = ShortBuffers::load(buffer + place(32 * k));
      }
#pragma unroll
      for (int k = 0; k < kLoadsInFlight; ++k) {
        if (k == 0 || i + 32 * k < records_) outputs.write(start + i + 32 * k, held[k]);
      }
    });
  }

  // These are the same in all lanes.
  int segments_;
  int records_;
  int longest_;
  unsigned filled_;     // the lanes whose segments have records in this round
  int reciprocal_ = 0;  // of the segments' length if they have gaps, as a fixed-point number
  // These describe this lane's segment.
  int length_;
  int before_;         // the records of the segments before it
  int lanes_through_;  // the lanes of its team and of those before it
};

extern "C" __global__ void __launch_bounds__(kShortThreads, constant::short_blocks)
    sort_short(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::op op, arg::values_in values_in,
               arg::values_out values_out, arg::segments segment_count, arg::begin begin, arg::end end, Axis axis,
               Lists lists, Workspace workspace, int planned_batch, int resident_warps) {
  admit_next_kernel();
  const Segments segments{begin, end, segment_count, n, axis};
  constexpr bool kCountsOnDevice = arg::n::on_device() || arg::segments::on_device();
  if (kCountsOnDevice) segments.check_counts();
  const int batch =
      kCountsOnDevice ? segments_per_warp(segments.count, segments.n, resident_warps, kLongestShort) : planned_batch;
  const Inputs inputs{{keys_in}, {values_in}};
  const Outputs outputs(keys_out, values_out, workspace.order);
  // Faults are reported at the end. A call that may not return would make the compiler guard each later shuffle.
  bool in_range = true;
  bool has_room = true;

#pragma unroll 1
  for (Count first = (Count(blockIdx.x) * kShortWarps + uniform_warp()) * batch; first < segments.count;
       first += Count(gridDim.x) * kShortWarps * batch) {
    const int count = items_before(segments.count, first, batch);
    const auto offsets_from = [&](int done) {
      return done + lane() < count ? segments.offsets(first + done + lane()) : Offsets{};
    };
    Offsets offsets = offsets_from(0);
    int tag_failures = 0;
#pragma unroll 1
    for (int done = 0; done < count;) {
      const Segment segment = segments.between(offsets, in_range);
      const bool is_short = segment.length <= kLongestShort;
      const Round round(is_short ? segment.length : 0);
      done += round.segments();
      offsets = offsets_from(done);  // They arrive during this round.

      // Segments of equal lengths come here only if all are short.
      if (arg::begin::present && !is_short && lane() < round.segments()) {
        has_room &= segment.length <= lists.longest_medium ? list_medium(lists, segment) : list_long(lists, segment);
      }
      if (round.records() == 0) continue;
      round.sort(inputs, outputs, first_item(segment.first, axis), stride_of(axis), segments.n,
                 Less{{op, workspace.stash}}, tag_failures);
    }
  }
  check_range(in_range);
  check_room(has_room);
}

}  // namespace segment_sort
