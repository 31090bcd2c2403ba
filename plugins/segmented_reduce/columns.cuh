// Reduces down columns. Neighbouring threads take neighbouring columns, so their loads are coalesced.
#pragma once

#include "segments.cuh"

namespace segmented {

template <int K>
KILN_INLINE void append_row(Pack<Item, K>& total, const Pack<Item, K>& next, const arg::op& op) {
#pragma unroll
  for (int k = 0; k < K; ++k) total.items[k] = op(total.items[k], next.items[k]);
}

// Appends to `total` the loads of rows 1 to `rows` - 1, which are `stride` items apart.
template <class T, class Load>
KILN_INLINE T fold_down(T total, Count first, Count stride, Count rows, Load load, const arg::op& op) {
  constexpr int kBatch = sizeof(T) <= 16 ? 8 : sizeof(T) <= 64 ? 2 : 1;
  in_batches<1, kBatch>(
      Count{1}, rows, [&](Count row) { return load(first + row * stride); },
      [&](Count, const T& next) { append_row(total, next, op); });
  return total;
}

// The same for packs at any alignment, in an input of `n` items. Only its first and last rows may lack neighbours.
KILN_INLINE arg::in::Pack fold_unaligned(const arg::in& in, Count first, Count stride, Count rows, Count n,
                                         const arg::op& op) {
  const auto load = [&](Count i) { return in.load_pack<Reach::around>(i); };
  const auto load_outermost = [&](Count i) {
    if (i >= in.pack && i + 2 * in.pack <= n) return load(i);
    arg::in::Pack pack;
#pragma unroll
    for (int k = 0; k < in.pack; ++k) pack.items[k] = in[i + k];
    return pack;
  };
  const arg::in::Pack last = load_outermost(first + (rows - 1) * stride);
  if (rows == 1) return last;
  arg::in::Pack total = fold_down(load_outermost(first), first, stride, rows - 1, load, op);
  append_row(total, last, op);
  return total;
}

// One running total of floats would lose digits on a long column. So if `Long`, this folds the rows in chains, and then
// the chains' totals. `fold_chain(row, count)` folds `count` rows from that one on.
template <bool Long, class FoldChain>
KILN_INLINE auto fold_in_chains(Count rows, FoldChain fold_chain, const arg::op& op) {
  if constexpr (!Long) return fold_chain(0, rows);
  decltype(fold_chain(0, 0)) total{};
#pragma unroll 1
  for (Count row = 0; row < rows; row += kColumnChain) {
    const auto next = fold_chain(row, min(kColumnChain, rows - row));
    if (row == 0) {
      total = next;
    } else {
      append_row(total, next, op);
    }
  }
  return total;
}

// It reads `from`, or the input if that is null. It writes `to`, or the results if that is null.
template <bool Long>
KILN_INLINE void fold_pass(const arg::in& in, const arg::out& out, const arg::op& op, const arg::init& init,
                           const ColumnPass& pass, const Item* from, Item* to) {
  if constexpr (constant::columns) {
    admit_next_kernel();
    const Count across = pass.across();
    const Count thread = Count(blockIdx.x) * kColumnThreads + threadIdx.x;
    const Count line = thread / across;
    const Range part = pass.rows_of(line);
    const Count rows = part.length();
    // A row's last pack overlaps the one before it, so as to be whole.
    const Count column = min(thread % across * pass.width, pass.stride - pass.width);
    const int repeated = thread % across * pass.width - column;
    const Count first = part.begin * pass.stride + column;
    const auto write = [&](int k, const Partial<Item>& total) {
      if (k >= repeated) write_column(out, to, line * pass.stride + column + k, total, op, init);
    };

    wait_for_previous_kernel();
    if (line >= pass.outer * pass.parts) return;
    const bool exact = pass.stride % in.pack == 0 && in.wide(0);
    if (in.pack > 1 && pass.width > 1 && rows > 0 &&
        (exact || (kNarrow<arg::in> && pass.stride >= 2 * in.pack && in.wide<Reach::around>(0)))) {
      const auto load = [&](Count i) { return in.load_pack(i); };
      const Count n = pass.outer * pass.length * pass.stride;
      const auto fold_chain = [&](Count row, Count count) {
        const Count top = first + row * pass.stride;
        return exact || !kNarrow<arg::in> ? fold_down(load(top), top, pass.stride, count, load, op)
                                          : fold_unaligned(in, top, pass.stride, count, n, op);
      };
      const auto totals = fold_in_chains<Long>(rows, fold_chain, op);
#pragma unroll
      for (int k = 0; k < in.pack; ++k) write(k, {totals.items[k], true});
      return;
    }
    using One = Pack<Item, 1>;
#pragma unroll 1
    for (int k = repeated; k < pass.width; ++k) {
      const auto fold = [&](auto load) {
        const auto fold_chain = [&](Count row, Count count) {
          const Count top = first + k + row * pass.stride;
          return fold_down(load(top), top, pass.stride, count, load, op);
        };
        return Partial<Item>{fold_in_chains<Long>(rows, fold_chain, op).items[0], true};
      };
      Partial<Item> total;
      if (from != nullptr) {
        total = fold([&](Count i) { return One{from[i]}; });
      } else if (rows > 0) {
        total = fold([&](Count i) { return One{in[i]}; });
      }
      write(k, total);
    }
  }
}

// The widest items would otherwise take so many registers that a multiprocessor held one block. 0 sets no bound.
constexpr int kLeastColumnBlocks = sizeof(Item) > 128 ? 2 : 0;

extern "C" __global__ void __launch_bounds__(kColumnThreads, kLeastColumnBlocks)
    fold_columns(arg::in in, arg::out out, arg::op op, arg::init init, ColumnPass pass, const Item* from, Item* to) {
  fold_pass<false>(in, out, op, init, pass, from, to);
}

// Chains take more registers, which would cost the usual short columns up to a tenth of their speed.
extern "C" __global__ void __launch_bounds__(kColumnThreads, kLeastColumnBlocks)
    fold_long_columns(arg::in in, arg::out out, arg::op op, arg::init init, ColumnPass pass, const Item* from,
                      Item* to) {
  if constexpr (may_hold_floats(sizeof(Item))) fold_pass<true>(in, out, op, init, pass, from, to);
}

}  // namespace segmented
