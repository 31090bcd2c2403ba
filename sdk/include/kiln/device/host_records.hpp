// For host variants: a stable sort of keys, each perhaps with a value, on every thread. It sorts records that each hold
// a key and its value: by a radix sort if the keys have ranks, and otherwise by a merge sort. Both give the same
// result.
#pragma once

#include "kiln/device/host_radix.hpp"
#include "kiln/device/host_sort.hpp"

namespace kiln::host {

// The inputs and outputs of a sort, from position `first` on. The values may be absent.
template <class KeysIn, class KeysOut, class ValuesIn, class ValuesOut>
struct SortedColumns {
  struct Nothing {};
  struct Record {
    typename KeysIn::Item key;
    [[no_unique_address]] If<ValuesIn::present, typename ValuesIn::Item, Nothing> value;
  };

  KILN_INLINE Record load(Count i) const {
    Record record;
    record.key = keys_in[first + i];
    if constexpr (ValuesIn::present) record.value = values_in[first + i];
    return record;
  }
  KILN_INLINE void store(Count i, const Record& record) const {
    keys_out.store(first + i, record.key);
    if constexpr (ValuesIn::present) values_out.store(first + i, record.value);
  }

  KeysIn keys_in;
  KeysOut keys_out;
  ValuesIn values_in;
  ValuesOut values_out;
  Count first = 0;
};
template <class KeysIn, class KeysOut, class ValuesIn, class ValuesOut, class... First>
SortedColumns(KeysIn, KeysOut, ValuesIn, ValuesOut, First...) -> SortedColumns<KeysIn, KeysOut, ValuesIn, ValuesOut>;

// The unsigned type for a rank of this many bits.
template <int Bits>
using RankWord = Word<Bits <= 8    ? 1
                      : Bits <= 16 ? 2
                      : Bits <= 32 ? 4
                                   : 8>;

// Sorts `n` records by `less(key, key)`.
template <class Columns, class Less>
void sort_by_comparison(const Columns& columns, Count n, const Less& less) {
  using Record = typename Columns::Record;
  sort<Record>(
      n, [=](Count i) { return columns.load(i); }, [=](Count i, const Record& record) { columns.store(i, record); },
      [=](const Record& a, const Record& b) { return less(a.key, b.key); });
}

// The merge sort is faster for few keys, and for sorted ones. While they fit in the cache, it is also faster for keys
// of which nearly all neighbours are in order.
template <class Columns, class Less>
bool suits_radix_sort(const Columns& columns, Count n, const Less& less) {
  constexpr Count kSamples = 128;
  if (n < 2 * kSamples) return false;
  int descents = 0;
  for (Count k = 0, step = n / kSamples; k < kSamples; ++k) {
    const Count i = columns.first + k * step + k % (step - 1);  // An even spacing could miss all of a regular pattern.
    descents += less(columns.keys_in[i + 1], columns.keys_in[i]);
  }
  return descents > (n < 1 << 22 ? kSamples / 16 : 0);
}

// Sorts `n` records by the unsigned integer `rank_of(key)`. `less` gives the same order.
template <class Columns, class RankOf, class Less>
void sort_by_rank(const Columns& columns, Count n, const RankOf& rank_of, const Less& less) {
  using Record = typename Columns::Record;
  if constexpr (kThreadSafe) {
    if (suits_radix_sort(columns, n, less)) {
      return radix_sort<Record>(
          n, [=](Count i) { return columns.load(i); }, [=](Count i, const Record& record) { columns.store(i, record); },
          [=](const Record& record) { return rank_of(record.key); });
    }
  }
  sort_by_comparison(columns, n, less);
}

// Sorts `n` records by an Ordering, whose shape has `RankBits` as its `rank_bits`.
template <int RankBits, class Columns, class Op>
void sort_records(const Columns& columns, Count n, const Op& op) {
  if constexpr (RankBits > 0 && RankBits <= 64) {
    sort_by_rank(
        columns, n, [=](const auto& key) { return RankWord<RankBits>(op.rank(key)); }, op);
  } else {
    sort_by_comparison(columns, n, op);
  }
}

}  // namespace kiln::host
