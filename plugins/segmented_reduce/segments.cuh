// What the kernels of segmented_reduce share.
#pragma once

#include "bounds.hpp"
#include "kiln/device/fold.cuh"

namespace segmented {

using namespace kiln;
using Item = arg::in::Item;

KILN_INLINE Range range_of(Count segment, const arg::begin& begin, const arg::end& end, Count length) {
  if constexpr (arg::begin::present) return {begin[segment], end[segment]};
  return {segment * length, (segment + 1) * length};
}

KILN_INLINE void write_result(const arg::out& out, Count segment, const Partial<Item>& total, const arg::op& op,
                              const arg::init& init) {
  Partial<Item> result;
  if (init) result = {*init, true};
  if (total.filled) result.append(total.value, op);
  if (result.filled) out.store(segment, result.value);
}

// A pass down columns leaves its totals in `to`, or if that is null, they are the results.
KILN_INLINE void write_column(const arg::out& out, Item* to, Count place, const Partial<Item>& total, const arg::op& op,
                              const arg::init& init) {
  if (to == nullptr) return write_result(out, place, total, op, init);
  to[place] = total.value;
}

// How a long segment is cut.
struct Chunks {
  KILN_INLINE Chunks(Range whole, const LongList& list) : range(whole) {
    const auto cut_into = [&](int most_items) { return (range.length() + most_items - 1) / most_items; };
    const Count spread = min(cut_into(kWarps * constant::window), Count(list.spread));
    const Count wanted = min(max(cut_into(constant::chunk), spread), Count(constant::most_chunks));
    items = ((range.length() + wanted - 1) / wanted + 15) / 16 * 16;
    count = (range.length() + items - 1) / items;
  }

  KILN_INLINE Range operator[](int chunk) const {
    return {range.begin + chunk * items, min(range.begin + (chunk + 1) * items, range.end)};
  }

  Range range;
  Count items;
  int count;
};

}  // namespace segmented
