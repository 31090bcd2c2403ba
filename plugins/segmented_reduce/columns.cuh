// Reduces down columns. Neighbouring threads take neighbouring columns, so their loads are coalesced.
#pragma once

#include "segments.cuh"

namespace segmented {

// Folds `rows` loads of T, `stride` items apart, lane by lane. There is at least one.
template <class T, class Load>
KILN_INLINE T fold_down(Count first, Count stride, Count rows, Load load, const arg::op& op) {
  T total = load(first);
#pragma unroll unroll_if_small(sizeof(T), sizeof(T) <= 16 ? 8 : 2)
  for (Count row = 1; row < rows; ++row) {
    const T next = load(first + row * stride);
#pragma unroll
    for (int k = 0; k < sizeof(T) / sizeof(Item); ++k) total.items[k] = op(total.items[k], next.items[k]);
  }
  return total;
}

// It reads `from`, or the input if that is null. It writes `to`, or the results if that is null.
extern "C" __global__ void __launch_bounds__(kColumnThreads)
    fold_columns(arg::in in, arg::out out, arg::op op, arg::init init, ColumnPass pass, const Item* from, Item* to) {
  if constexpr (constant::columns) {
    admit_next_kernel();
    const Count across = pass.stride / pass.width;
    const Count thread = Count(blockIdx.x) * kColumnThreads + threadIdx.x;
    const Count line = thread / across;
    const Count outer = line / pass.parts;
    const Count first_row = line % pass.parts * pass.rows;
    const Count rows = min(pass.rows, pass.length - first_row);
    const Count column = thread % across * pass.width;
    const Count first = (outer * pass.length + first_row) * pass.stride + column;
    const auto write = [&](int k, const Partial<Item>& total) {
      if (to != nullptr) {
        to[line * pass.stride + column + k] = total.value;
      } else {
        write_result(out, line * pass.stride + column + k, total, op, init);
      }
    };

    wait_for_previous_kernel();
    if (outer >= pass.outer) return;
    if (in.pack > 1 && pass.width > 1 && rows > 0 && in.wide(0)) {
      const auto totals = fold_down<arg::in::Pack>(
          first, pass.stride, rows, [&](Count i) { return in.load_pack(i); }, op);
#pragma unroll
      for (int k = 0; k < in.pack; ++k) write(k, {totals.items[k], true});
      return;
    }
    using One = Pack<Item, 1>;
#pragma unroll 1
    for (int k = 0; k < pass.width; ++k) {
      Partial<Item> total;
      if (from != nullptr) {
        total = {fold_down<One>(
                     first + k, pass.stride, rows, [&](Count i) { return One{from[i]}; }, op)
                     .items[0],
                 true};
      } else if (rows > 0) {
        total = {fold_down<One>(
                     first + k, pass.stride, rows, [&](Count i) { return One{in[i]}; }, op)
                     .items[0],
                 true};
      }
      write(k, total);
    }
  }
}

}  // namespace segmented
