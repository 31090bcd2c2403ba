// A faster way for a warp to sort short segments, where the keys have ranks. It takes about half the instructions of
// team_sort.cuh, and may fail.
//
// A record's tag is one 32-bit word, which holds the leading bits of its rank and its index in the segment:
//
//   tag   | rank - the segment's lowest rank, shifted up as far as the highest allows |  index  |
//
// No two tags of a segment are equal, so they need no stable sort. That allows a sorting network in registers, in which
// a comparison and a swap are just a minimum and a maximum.
//
// 1. Each member of a team makes the tags of kTags records, and sorts them by Batcher's odd-even merge sort.
// 2. The members merge their tags by bitonic merges, which pass them between lanes.
// 3. Each member fetches the records that its tags name, checks their order, and stores them in the second buffer.
//
// The check fails if two ranks differ only in bits that their tags have no room for, and then only half of the time.
// The first buffer is unchanged, so the caller can merge the records instead.
#pragma once

#include "team_sort.cuh"

namespace segment_sort {

// The tags of one lane. It is a power of two, and at least 4.
constexpr int kTags = constant::tags > 0 ? constant::tags : 4;
// The indices of longer segments would leave so few bits for the ranks that even random keys often fail.
constexpr int kLongestTagged = 256;

class Tags {
  using Rank = If<(constant::rank_bits > 32), unsigned long long, unsigned>;
  static constexpr unsigned kPadding = ~0U;  // It fills the lanes, and goes after every record's tag.

 public:
  // `team` has a member for every kTags records, and `longest` is the length of the warp's longest segment.
  KILN_INLINE Tags(const Membership& team, int members, int longest)
      : team_(team),
        members_(members),
        longest_(longest),
        begin_(team.member * kTags),
        index_mask_(~0U >> __clz(longest - 1)) {}

  // The whole warp calls it. It returns whether the second buffer now holds all the segments in order.
  template <class Buffers>
  KILN_INLINE bool sort(const Less& less) {
    make<Buffers>(less.op);
    sort_own();
#pragma unroll 1
    for (int span = 1; span * kTags < longest_; span *= 2) merge(span);
    return !__any_sync(kAllLanes, fetch_records<Buffers>(less));
  }

 private:
  // It may be 0 or less. The empty statement makes the compiler repeat the comparisons with it in each step. Otherwise
  // it keeps their results from one step to the next, in as many registers as the tags take.
  KILN_INLINE int own_records() const {
    int records = team_.length - begin_;
    asm volatile("" : "+r"(records));
    return records;
  }

  template <class T>
  KILN_INLINE T from_member(const T& value, int member) const {
    return from_lane(value, lane() - team_.member + member);
  }

  KILN_INLINE void order(int low, int high) {
    const unsigned lower = min(tags_[low], tags_[high]);
    tags_[high] = max(tags_[low], tags_[high]);
    tags_[low] = lower;
  }

  template <class Buffers>
  KILN_INLINE void make(const arg::op& op) {
    // A lane repeats its first key in place of those that it does not have.
    const Key* const keys = Buffers::keys() + team_.place + begin_;
    const Key first = keys[0];
    const int loaded = own_records();
    Rank ranks[kTags];
    Rank lowest = ~Rank{0};
    Rank highest = 0;
#pragma unroll
    for (int k = 0; k < kTags; ++k) {
      Key key = first;
      if (k > 0 && k < loaded) key = keys[k];
      ranks[k] = op.rank(key);
      lowest = min(lowest, ranks[k]);
      highest = max(highest, ranks[k]);
    }
    // The last member stands in for partners that the team does not have.
#pragma unroll 1
    for (int span = 1; span * kTags < longest_; span *= 2) {
      const int partner = min(team_.member ^ span, members_ - 1);
      lowest = min(lowest, from_member(lowest, partner));
      highest = max(highest, from_member(highest, partner));
    }
    const Rank range = (highest - lowest) | 1;
    const int shift = sizeof(Rank) == 8 ? __clzll(range) : __clz(range);
    // Minima and maxima keep the integer unit busy, so 32-bit ranks are shifted by a multiplication, which another unit
    // does. The empty statement keeps the compiler from turning it back into a shift.
    unsigned factor = 1U << shift % 32;
    asm("" : "+r"(factor));
    const int records = own_records();
#pragma unroll
    for (int k = 0; k < kTags; ++k) {
      const Rank above = ranks[k] - lowest;
      const unsigned leading = sizeof(Rank) == 4 ? above * factor : above << shift >> (8 * sizeof(Rank) - 32);
      tags_[k] = k < records ? (leading & ~index_mask_) | (begin_ + k) : kPadding;
    }
  }

  // Each round of the outer loop merges sorted stretches of `run` tags in pairs.
  KILN_INLINE void sort_own() {
#pragma unroll
    for (int run = 1; run < kTags; run *= 2) {
#pragma unroll
      for (int distance = kTags / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (int k = 0; k < kTags; ++k) {
          const bool is_low = (k / distance % 2 == 0) == (distance == run);
          if (distance <= run && is_low && k / (2 * run) == (k + distance) / (2 * run)) order(k, k + distance);
        }
      }
    }
  }

  // Step 2, for runs of `span` members. The first stage compares each tag with its mirror image in the other run, and
  // each later one halves the distance. A partner that the team does not have would hold only padding, and be the
  // higher of the two, so a member with none keeps its tags.
  KILN_INLINE void merge(int span) {
    const auto keep = [&](unsigned own, unsigned other, int partner) {
      return partner < team_.member ? max(own, other) : min(own, other);
    };
    const int mirror = team_.member ^ (2 * span - 1);
#pragma unroll
    for (int k = 0; k < kTags / 2; ++k) {
      const unsigned their_first = from_member(tags_[k], mirror);
      const unsigned their_last = from_member(tags_[kTags - 1 - k], mirror);
      if (mirror >= members_) continue;
      tags_[k] = keep(tags_[k], their_last, mirror);
      tags_[kTags - 1 - k] = keep(tags_[kTags - 1 - k], their_first, mirror);
    }
#pragma unroll 1
    for (int distance = span / 2; distance > 0; distance /= 2) {
      const int partner = (team_.member ^ distance) < members_ ? team_.member ^ distance : team_.member;
#pragma unroll
      for (int k = 0; k < kTags; ++k) tags_[k] = keep(tags_[k], from_member(tags_[k], partner), partner);
    }
#pragma unroll
    for (int distance = kTags / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (int k = 0; k < kTags; ++k) {
        if ((k & distance) == 0) order(k, k + distance);
      }
    }
  }

  // Step 3. It returns whether any of this lane's records should go before its predecessor.
  template <class Buffers>
  KILN_INLINE bool fetch_records(const Less& less) const {
    const auto place_of = [&](unsigned tag) { return team_.place + int(tag & index_mask_); };
    const unsigned tag_before = from_lane_below(tags_[kTags - 1], 1);
    const int records = own_records();
    if (records <= 0) return false;
    Key previous = Buffers::keys()[place_of(team_.member > 0 ? tag_before : tags_[0])];
    bool misplaced = false;
#pragma unroll
    for (int k = 0; k < kTags; ++k) {
      if (k >= records) break;
      const auto record = Buffers::load(place_of(tags_[k]));
      Buffers::store(Buffers::kCapacity + team_.place + begin_ + k, record);
      misplaced |= less(record.key, previous);
      previous = record.key;
    }
    return misplaced;
  }

  Membership team_;
  int members_;
  int longest_;
  int begin_;  // the index in the segment of this lane's first record
  unsigned index_mask_;
  unsigned tags_[kTags];
};

}  // namespace segment_sort
