// For the host variants: finds the first k items of a segment's stable sort.
//
// A thread walks along the keys with the best k so far. It tests many keys at a time against the last of those, in a
// loop that the compiler vectorises, and looks closer only if one is better. Keys come in order of position, so a key
// that ties has lost.
//
// In a long segment, it starts from a threshold that a sample gives, as the GPU does. If too few keys pass that, it
// walks again without one.
#pragma once

#include <optional>
#include <vector>

#include "kiln/device/host_sort.hpp"
#include "sample.hpp"

namespace top {

namespace host = kiln::host;

class HostSelect {
  using Key = kiln::arg::keys_in::Item;
  struct Record {
    Key key;
    Count position;
  };

 public:
  // A thread's memory, which serves one segment after another.
  struct Buffers {
    std::vector<Record> best;
    std::vector<Record> spare;
  };

  // Longer segments are worth sharing among threads.
  static constexpr Count kLongestAlone = 1 << 17;

  // This thread finds and writes a segment's results.
  void alone(const Segment& segment, Buffers& buffers) const {
    const Count count = host::smaller(k, segment.length);
    if (count == 0) return;
    std::optional<Key> threshold = sample(segment, buffers);
    while (select(segment, 0, segment.length, threshold, buffers) < count) threshold.reset();
    for (Count rank = 0; rank < count; ++rank) write(segment, rank, buffers.best[rank]);
  }

  // All threads do. Each part of the segment gives its best k, and those are sorted together. If k is a large share of
  // the segment, all of it is sorted.
  void shared(const Segment& segment) const {
    if (k == 0) return;
    const Count parts = host::smaller(segment.length / host::larger(kLongestAlone / 2, 4 * k), kMostParts);
    const bool sorts_all = parts < 2;
    const kiln::HostArray<Record> array(sorts_all ? 0 : parts * k);
    Record* const candidates = array.data();
    Count count = segment.length;
    if (!sorts_all) {
      Buffers buffers;
      std::optional<Key> threshold = sample(segment, buffers);
      while ((count = select_parts(segment, parts, threshold, candidates)) < k) threshold.reset();
    }
    host::sort<Record>(
        count,
        [=, *this](Count i) {
          return sorts_all ? Record{key_at(segment, i), i} : candidates[i];
        },
        [=, *this](Count rank, const Record& record) {
          if (rank < k) write(segment, rank, record);
        },
        ByKey{less});
  }

  kiln::arg::keys_in keys_in;
  kiln::arg::keys_out keys_out;
  Count k;
  kiln::arg::op less;
  kiln::arg::indices_out indices_out;
  kiln::arg::values_in values_in;
  kiln::arg::values_out values_out;

 private:
  static constexpr Count kMostParts = 32;
  static constexpr Count kTestedAtOnce = 32;
  static constexpr int kLanes = 32;
  // Up to this k, a better key is inserted in its place. Beyond it, better keys are collected and then sorted.
  static constexpr Count kMostInserted = 64;

  struct ByKey {
    KILN_INLINE bool operator()(const Record& a, const Record& b) const { return less(a.key, b.key); }
    kiln::arg::op less;
  };

  KILN_INLINE static Count stride_of(const Segment& segment) { return kiln::constant::strided ? segment.stride : 1; }
  KILN_INLINE Key key_at(const Segment& segment, Count position) const {
    return keys_in[segment.first + position * stride_of(segment)];
  }

  KILN_INLINE void write(const Segment& segment, Count rank, const Record& record) const {
    const Count to = segment.out + rank * stride_of(segment);
    keys_out.store(to, record.key);
    [&](const auto& indices, const auto& values) {
      if constexpr (indices.present) indices.store(to, record.position);
      if constexpr (values.present) values.store(to, values_in[segment.first + record.position * stride_of(segment)]);
    }(indices_out, values_out);
  }

  // A key that is very likely to come a little after the k-th, or none if the segment is too short to gain from one.
  std::optional<Key> sample(const Segment& segment, Buffers& buffers) const {
    constexpr Count kShortest = 1024;
    constexpr float kSigmas = 3;
    if constexpr (kiln::constant::ranked) {
      const bool is_short = segment.length >= 4 * kLanes && segment.length <= 8 * kShortest;
      if (is_short && k <= kLanes / 2) return threshold_by_lanes(segment, less);
    }
    if (segment.length < kShortest || segment.length < 4 * k) return {};
    const Count interval = sqrtf(segment.length) / 4;
    const Count size = segment.length / interval;
    const Count rank = host::smaller(safe_rank(float(k) / interval, kSigmas), host::smaller(k, size));
    // Keys that get ever better would each be kept for a while, so the samples are taken from both ends in turn.
    walk(buffers, rank, 0, size, {}, [&](Count i) {
      const unsigned long long hash = static_cast<unsigned>(i * 0x9e3779b1) * 1ULL * interval;
      return key_at(segment, (i % 2 == 0 ? i / 2 : size - 1 - i / 2) * interval + (hash >> 32));
    });
    return buffers.best[rank - 1].key;
  }

  // Deals the keys out to lanes, and returns the k-th of the lanes' best keys. Hardly more than k keys pass that. It
  // reads the segment a second time, but its loops are vectorised, and it saves the walk most mispredicted branches.
  template <class Op>
  __attribute__((noinline)) Key threshold_by_lanes(const Segment& segment, Op order) const {
    const HostSelect self = *this;
    Key best[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) best[lane] = self.key_at(segment, lane);
    for (Count first = kLanes; first + kLanes <= segment.length; first += kLanes) {
#pragma GCC unroll 1
      for (int lane = 0; lane < kLanes; ++lane) {
        const Key key = self.key_at(segment, first + lane);
        const Key held = best[lane];
        best[lane] = order(key, held) ? key : held;
      }
    }
    unsigned ranks[kLanes];
    for (int lane = 0; lane < kLanes; ++lane) ranks[lane] = order.rank(best[lane]);
    int ahead[kLanes] = {};
    for (const unsigned other : ranks) {
#pragma GCC unroll 4
      for (int lane = 0; lane < kLanes; ++lane) ahead[lane] += other < ranks[lane] ? 1 : 0;
    }
    int chosen = 0;  // This holds the greatest number ahead that is below k, and then its lane.
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      const int candidate = ahead[lane] < int(k) ? ahead[lane] * kLanes + lane : 0;
      chosen = candidate > chosen ? candidate : chosen;
    }
    return best[chosen % kLanes];
  }

  // Leaves the best k of positions [first, end) at the front of `buffers.best`, in order, and returns how many there
  // are. It skips keys that go after the threshold.
  __attribute__((noinline)) Count select(const Segment& segment, Count first, Count end,
                                         const std::optional<Key>& threshold, Buffers& buffers) const {
    return walk(buffers, host::smaller(k, end - first), first, end, threshold,
                [self = *this, segment](Count i) { return self.key_at(segment, i); });
  }

  // Threads select from equal parts of a segment. This lays their results end to end, and returns how many there are.
  Count select_parts(const Segment& segment, Count parts, const std::optional<Key>& threshold, Record* results) const {
    Count counts[kMostParts];
    host::for_chunks({parts, 1}, segment.length * sizeof(Key), [&](const host::Range& range) {
      Buffers buffers;
      for (Count part = range.first; part < range.end; ++part) {
        const Count first = segment.length * part / parts;
        counts[part] = select(segment, first, segment.length * (part + 1) / parts, threshold, buffers);
        for (Count rank = 0; rank < counts[part]; ++rank) results[part * k + rank] = buffers.best[rank];
      }
    });
    Count total = 0;
    for (Count part = 0; part < parts; ++part) {
      for (Count rank = 0; rank < counts[part]; ++rank) results[total++] = results[part * k + rank];
    }
    return total;
  }

  // The walk itself, over the keys that `key(i)` gives.
  template <class KeyAt>
  KILN_INLINE Count walk(Buffers& buffers, Count wanted, Count first, Count end, const std::optional<Key>& threshold,
                         KeyAt key) const {
    const Count room = wanted <= kMostInserted ? wanted : host::smaller(2 * wanted, end - first);
    if (Count(buffers.best.size()) < room) {
      buffers.best.resize(room);
      buffers.spare.resize(room);
    }
    Record* const best = buffers.best.data();
    Count count = 0;
    bool sorted = true;
    const auto keep = [&](const Record& record) {
      if (wanted > kMostInserted) {
        best[count++] = record;
        sorted = count == room;
        if (sorted) count = sort_and_cut(buffers, count, wanted);
        return;
      }
      Count place = count < wanted ? count++ : count - 1;
      for (; place > 0 && less(record.key, best[place - 1].key); --place) best[place] = best[place - 1];
      best[place] = record;
    };

    // First it fills the buffer, and then it takes only keys that beat the k-th.
    bool full = false;
    const auto offer = [&](Count at) {
      const Record record{key(at), at};
      if (full && !less(record.key, best[wanted - 1].key)) return;
      keep(record);
      full |= sorted && count == wanted;
    };
    Count i = first;
    if (!threshold) {
      for (; i < first + room; ++i) offer(i);
    } else {
      const Key limit = *threshold;
      const auto passes = [&](Count at) { return !less(limit, key(at)); };
      while (!full && i < end) i = visit_next(i, end, passes, offer);
    }
    while (i < end) {
      const Key limit = best[wanted - 1].key;
      const auto beats = [&](Count at) { return less(key(at), limit); };
      i = visit_next(i, end, beats, offer);
    }
    return sorted ? count : sort_and_cut(buffers, count, wanted);
  }

  // Tests blocks of the positions [first, end) until one has any that `holds`, and visits those. Returns where to go
  // on.
  template <class Test, class Visit>
  KILN_INLINE static Count visit_next(Count first, Count end, Test holds, const Visit& visit) {
    unsigned marks = 0;
    for (; marks == 0 && first + kTestedAtOnce <= end; first += kTestedAtOnce) {
      for (unsigned i = 0; i < kTestedAtOnce; ++i) marks |= holds(first + i) ? kBits.of[i] : 0;
    }
    if (marks == 0) {
      for (Count i = first; i < end; ++i) marks |= holds(i) ? kBits.of[i - first] : 0;
      first += kTestedAtOnce;
    }
    for (; marks != 0; marks &= marks - 1) visit(first - kTestedAtOnce + __builtin_ctz(marks));
    return first;
  }
  // The compiler vectorises a table of bits more readily than a shift.
  struct Bits {
    constexpr Bits() {
      for (int i = 0; i < kTestedAtOnce; ++i) of[i] = 1U << i;
    }
    unsigned of[kTestedAtOnce];
  };
  static const Bits kBits;

  // Sorts the first `count` records, and returns how many of them are wanted.
  __attribute__((noinline)) Count sort_and_cut(Buffers& buffers, Count count, Count wanted) const {
    Record* const best = buffers.best.data();
    const Record* const sorted = host::sort_by_levels(best, buffers.spare.data(), count, ByKey{less});
    count = host::smaller(count, wanted);
    if (sorted != best) host::copy_items(sorted, sorted + count, best);
    return count;
  }
};

inline constexpr HostSelect::Bits HostSelect::kBits;

}  // namespace top
