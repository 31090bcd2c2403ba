// segmented_sort on the host target. The threads take chunks of segments, and sort each segment in their own cache.
// They skip the long ones, each of which is then sorted by all of them together.
#include "kiln/device/host_records.hpp"
#include "segments.hpp"

namespace segment_sort {

using namespace kiln::host;
constexpr bool kHasRanks = kiln::constant::rank_bits > 0 && kiln::constant::rank_bits <= 64;

// An input or an output, seen as the items of one segment.
template <class Items>
struct Along {
  using Item = typename Items::Item;
  static constexpr bool present = Items::present;

  KILN_INLINE Item operator[](Count i) const { return items[first + i * stride_of(axis)]; }
  KILN_INLINE void store(Count i, const Item& item) const { items.store(first + i * stride_of(axis), item); }

  Items items;
  Count first;
  Axis axis;
};

// Moves each record to the place that the number of records before it gives. That takes a comparison for each pair of
// them, but those are vectorised, and no branch depends on them. It compares the numbers `number_of(record)`.
//
// For up to 64 records, it returns whether each got a place of its own, as they do if `less` is a strict weak order.
template <int Most, class Record, class NumberOf, class Less>
KILN_INLINE bool sort_by_counting(const Record* records, Record* sorted, int count, const NumberOf& number_of,
                                  const Less& less) {
  using Number = decltype(number_of(*records));
  using Place = kiln::If<sizeof(Number) == 4, int, long long>;
  typedef Place Places __attribute__((vector_size(32)));
  constexpr int kLanes = sizeof(Places) / sizeof(Place);
  if (count == 0) return true;
  Number numbers[Most + kLanes];
  for (int i = 0; i < count; ++i) numbers[i] = number_of(records[i]);
  for (int k = 0; k < kLanes; ++k) numbers[count + k] = numbers[0];

  Places lanes;
  for (int k = 0; k < kLanes; ++k) lanes[k] = k;

  unsigned long long taken = 0;
  for (int first = 0; first < count; first += kLanes) {
    const int end = smaller(first + kLanes, count);
    const Number* const own = numbers + first;
    // These give -1 in each lane whose number is less than number j, or greater.
    const auto mask_of = [&](const auto& test) {
      alignas(32) Place mask[kLanes];
#pragma GCC unroll 2
      for (int k = 0; k < kLanes; ++k) mask[k] = test(own[k]) ? -1 : 0;
      return __builtin_bit_cast(Places, mask);
    };
    const auto below = [&](Count j) { return mask_of([&](Number x) { return less(x, numbers[j]); }); };
    const auto above = [&](Count j) { return mask_of([&](Number x) { return less(numbers[j], x); }); };
    // Of two equal records, the earlier goes first.
    Places places = Places{} + first;
    for (Count j = 0; j < first; ++j) places += below(j);
    Places ahead = lanes;
    for (Count j = first; j < end; ++j, ahead -= 1) places -= (~below(j) & (ahead > 0)) | (above(j) & (ahead < 0));
    for (Count j = end; j < count; ++j) places -= above(j);
    for (int i = first; i < end; ++i) {
      sorted[places[i - first]] = records[i];
      taken |= 1ULL << places[i - first] % 64;
    }
  }
  return __builtin_popcountll(taken) == count;
}

// One thread's radix sort of `records`, with as many in `spare`.
template <class Record, class RankOf>
KILN_INLINE void sort_by_digits(Record* records, Record* spare, Count count, const RankOf& rank_of) {
  using Radix = RadixSort<Record, RankOf>;
  unsigned counters[1 << Radix::kMostDigitBits];
  Radix{{records, spare}, rank_of, count}.sort_alone({0, count, 0}, counters);
}

// A float's rank takes several instructions, and a radix sort asks for it six times. So this finds each rank once, and
// sorts those with their positions. It keeps them on the stack.
constexpr int kMostRankedOnce = 1024;

template <class Record, class RankOf>
__attribute__((noinline)) void sort_by_stored_ranks(const Record* records, Record* sorted, Count count,
                                                    const RankOf rank_of) {
  struct Ranked {
    decltype(rank_of(*records)) rank;
    unsigned position;
  };
  Ranked ranked[2][kMostRankedOnce];
  for (int i = 0; i < count; ++i) ranked[0][i] = {rank_of(records[i]), unsigned(i)};
  sort_by_digits(ranked[0], ranked[1], count, [](const Ranked& each) { return each.rank; });
  for (Count i = 0; i < count; ++i) sorted[i] = records[ranked[0][i].position];
}

// An insertion sort with no branch that depends on the keys.
template <class Record, class Less>
KILN_INLINE void sort_by_insertion(Record* records, Count count, const Less& less) {
  for (Count i = 1; i < count; ++i) {
    Record held = records[i];
    for (Count j = i; j > 0; --j) {
      const Record pair[2] = {held, records[j - 1]};
      const bool swap = less(pair[0], pair[1]);
      records[j] = pair[swap];
      held = pair[!swap];
    }
    records[0] = held;
  }
}

// One thread sorts the `count` records in `records`, with as many in `spare`, and returns where they then are.
template <class Record, class Op>
const Record* sort_alone(Record* records, Record* spare, Count count, const Op& op) {
  if constexpr (kHasRanks) {
    // Processors compare vectors of signed integers faster, so each rank has its highest bit flipped.
    using Signed = kiln::If<kiln::constant::rank_bits <= 32, int, long long>;
    const auto signed_rank = [&](const Record& record) {
      return Signed(op.rank(record.key) ^ 1ULL << (8 * sizeof(Signed) - 1));
    };
    constexpr int kMostCounted = 512 / sizeof(Signed);  // More are faster with a radix sort.
    if (count <= kMostCounted) {
      sort_by_counting<kMostCounted>(records, spare, count, signed_rank, [](Signed a, Signed b) { return a < b; });
      return spare;
    }
    const auto rank_of = [=](const Record& record) { return RankWord<kiln::constant::rank_bits>(op.rank(record.key)); };
    if constexpr (!kiln::jit::Integer<decltype(records->key)>) {
      if (count <= kMostRankedOnce) {
        sort_by_stored_ranks(records, spare, count, rank_of);
        return spare;
      }
    }
    sort_by_digits(records, spare, count, rank_of);
    return records;
  } else {
    if constexpr (kPlainArithmetic<Op> && kiln::jit::one_of<decltype(records->key), float, int, unsigned>) {
      constexpr int kMostCounted = 64;
      const auto key_of = [](const Record& record) { return record.key; };
      if (count <= kMostCounted && sort_by_counting<kMostCounted>(records, spare, count, key_of, op)) return spare;
    }
    constexpr Count kMostInserted = 8;
    const auto less = [&](const Record& a, const Record& b) { return op(a.key, b.key); };
    if (count <= kMostInserted) return sort_by_insertion(records, count, less), records;
    return sort_by_levels(records, spare, count, less);
  }
}

}  // namespace segment_sort

void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::Count n, kiln::arg::op op,
         kiln::arg::values_in values_in, kiln::arg::values_out values_out, kiln::Count count, kiln::arg::begin begin,
         kiln::arg::end end, kiln::Count length, kiln::Count stride) {
  using namespace segment_sort;
  const Axis axis{.length = length, .stride = larger(stride, 1)};
  const Segments segments{begin, end, count, n, axis};
  segments.check_counts();
  if (count == 0 || length == 0) return;

  const auto columns_of = [=](const Segment& segment) {
    const auto along = [&]<class Items>(const Items& items) {
      return Along<Items>{items, first_item(segment.first, axis), axis};
    };
    return SortedColumns{along(keys_in), along(keys_out), along(values_in), along(values_out)};
  };
  using Record = decltype(columns_of({}))::Record;
  constexpr Count kLongestInBuffer = kiln::jit::kShareBufferBytes / (2 * sizeof(Record));

  // A segment is left to all the threads if it would hold them up, since it has a large part of the items.
  const Count longest_for_one_thread = smaller(larger(n / 128, 1 << 14), 1 << 22);
  const Count usual_length = (length > 0 ? length : n / count) + 1;
  const Chunks chunks{count, divide_up(Chunks::of(n, sizeof(Record), /*least=*/512).size, usual_length)};
  const kiln::HostArray<bool> flags(chunks.count());
  bool* const skipped = flags.data();
  memset(skipped, 0, chunks.count());

  for_chunks(chunks, n * merge_levels(usual_length) * kBytesLikeMerge<Record>, [=](const Range& range) {
    for (Count s = range.first; s < range.end; ++s) {
      const Segment segment = segments[s];
      if (segment.length > longest_for_one_thread) {
        skipped[s / chunks.size] = true;
        continue;
      }
      const auto sort_in = [&](Record* records) {
        const auto columns = columns_of(segment);
        for (Count i = 0; i < segment.length; ++i) records[i] = columns.load(i);
        const Record* const sorted = sort_alone(records, records + segment.length, segment.length, op);
        for (Count i = 0; i < segment.length; ++i) columns.store(i, sorted[i]);
      };
      sort_in(segment.length <= kLongestInBuffer ? static_cast<Record*>(range.buffer)
                                                 : kiln::HostArray<Record>(2 * segment.length).data());
    }
  });
  for (Count c = 0; c < chunks.count(); ++c) {
    for (Count s = c * chunks.size; skipped[c] && s < smaller((c + 1) * chunks.size, count); ++s) {
      if (const Segment segment = segments[s]; segment.length > longest_for_one_thread) {
        sort_records<kiln::constant::rank_bits>(columns_of(segment), segment.length, op);
      }
    }
  }
}
