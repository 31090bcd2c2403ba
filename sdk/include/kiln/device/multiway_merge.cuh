// A block's stable merge of up to 32 sorted runs in shared memory. merge.cuh describes records, buffers and places.
//
// The runs may have any lengths, and gaps between them. Each level merges neighbours in pairs, into the other buffer:
//
//   at the start   . |--0--| . . |----1----| . |-2-| . |---3---|
//   first level    |------0 and 1----|--2 and 3--|
//   second         |-------------all-------------|
#pragma once

#include "kiln/device/merge.cuh"

namespace kiln {

// The runs that a block of `Threads` merges, and how its threads divide the work. It lives in shared memory.
template <class Buffers, int Threads>
class MultiwayMerge {
 public:
  static constexpr int kMostRuns = 32;

  // One warp describes the runs, and a barrier follows. Lane i gives the place of run i in the first buffer, its
  // length, and the sum of the lengths up to and including its own. `runs` is a power of two, and the lanes from there
  // on give a length of 0.
  KILN_INLINE void describe(int runs, int place, int length, int inclusive_sum) {
    // Each merge of a level rounds its number of threads up, so one thread is set aside for each. An odd share keeps
    // the threads' stores free of bank conflicts.
    const int threads = Threads - runs / 2;
    const int share = (from_lane(inclusive_sum, 31) + threads - 1) / threads | 1;
    place_[lane()] = place;
    before_[lane() + 1] = inclusive_sum;
    shares_before_[lane()] = (inclusive_sum - length) / share;
    if (lane() == 0) {
      before_[0] = 0;
      share_ = share;
    }
  }

  KILN_INLINE int place(int run) const { return place_[run]; }
  KILN_INLINE int records_before(int run) const { return before_[run]; }
  KILN_INLINE int length(int run) const { return before_[run + 1] - before_[run]; }
  KILN_INLINE int total_length() const { return before_[kMostRuns]; }

  // Merges the runs, of which there are at least two. The result starts `skew` records into one of the buffers. It
  // returns that place, or kMergeFailed, and then the buffers hold garbage. The whole block calls it, and it ends with
  // a barrier.
  template <class Less>
  KILN_INLINE int merge(int runs, int skew, const Less& less) const {
    BlockMerge<Buffers, Threads, Less> block(less);
    int from = skew;
    // Each input of a level is made of `span` of the original runs.
#pragma unroll 1
    for (int span = 1; span < runs; span *= 2) {
      const int pair = own_pair(runs, span);
      const int run = 2 * span * pair;
      const int begin = before_[run];
      const int middle = before_[run + span];
      const int end = before_[run + 2 * span];
      const int a = span == 1 ? place_[run] : from + begin;
      const int b = span == 1 ? place_[run + 1] : from + middle;
      const int rank = (threadIdx.x - first_thread(pair, span)) * share_;
      const int to = from == skew ? Buffers::kCapacity + skew : skew;
      block.level({.a = a,
                   .a_end = a + middle - begin,
                   .b = b,
                   .b_end = b + end - middle,
                   .rank = rank,
                   .count = min(end - begin - rank, share_),
                   .to = to + begin + rank});
      from = to;
    }
    return block.succeeded() ? from : kMergeFailed;
  }

 private:
  // The first of the threads that merge a level's pair number `pair`.
  KILN_INLINE int first_thread(int pair, int span) const { return shares_before_[2 * span * pair] + pair; }

  // The pair that this thread works on, by binary search.
  KILN_INLINE int own_pair(int runs, int span) const {
    int pair = 0;
    for (int step = runs / (4 * span); step > 0; step /= 2) {
      if (first_thread(pair + step, span) <= threadIdx.x) pair += step;
    }
    return pair;
  }

  int place_[kMostRuns];
  int before_[kMostRuns + 1];     // the records of all earlier runs
  int shares_before_[kMostRuns];  // the whole shares that those make
  int share_;                     // the records that a thread produces in each level
};

}  // namespace kiln
