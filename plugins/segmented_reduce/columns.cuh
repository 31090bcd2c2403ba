// fold_columns and fold_long_columns, which fold down the columns of an array. Each thread walks down one part of one
// column, or of a pack of neighbouring columns with vectorised loads. Neighbouring threads take neighbouring columns,
// so their loads are coalesced, and they need neither shuffles nor shared memory.
//
// With 10 columns, packs of 4 and two parts:
//
//   columns   0 1 2 3   4 5 6 7   8 9
//   part 0    thread 0  thread 1  thread 2
//   part 1    thread 3  thread 4  thread 5
//
// A row's last pack is moved left until it is whole. So thread 2 loads columns 6 to 9, and writes only 8 and 9.
#pragma once

#include "column_pass.cuh"
#include "kiln/device/alignment.cuh"
#include "kiln/device/batches.cuh"

namespace segmented {

// The items that one thread folds: `rows` rows, `stride` items apart, of which the top one starts at item `first`.
struct Strip {
  // The `count` rows from row `row` on.
  KILN_INLINE Strip slice(Count row, Count count) const { return {first + row * stride, stride, count}; }

  Count first;
  Count stride;
  Count rows;
};

// Appends each item of `row` to the total of its column.
template <int K>
KILN_INLINE void append_row(Pack<Item, K>& totals, const Pack<Item, K>& row, const arg::op& op) {
#pragma unroll
  for (int k = 0; k < K; ++k) totals.items[k] = op(totals.items[k], row.items[k]);
}

// Folds a strip whose top row is in `totals` already. `load(i)` gives the row that starts at item i.
template <class Row, class Load>
KILN_INLINE Row fold_down(Row totals, const Strip& strip, Load load, const arg::op& op) {
  // A thread keeps up to 128 bytes of loads in flight.
  constexpr int kRowsInFlight = sizeof(Row) <= 16 ? 8 : (sizeof(Row) <= 64 ? 2 : 1);
  in_batches<1, kRowsInFlight>(
      Count{1}, strip.rows, [&](Count row) { return load(strip.first + row * strip.stride); },
      [&](Count, const Row& row) { append_row(totals, row, op); });
  return totals;
}

// Whether misaligned packs can be loaded from rows of `stride` items, and are worth it.
KILN_INLINE bool can_shift_packs(const arg::in& in, Count stride) {
  return kNarrow<arg::in> && stride >= 2 * in.pack && in.wide<Reach::around>(0);
}

// Folds a strip of misaligned packs, in an input of `n` items. Each pack is cut from the aligned words around it. Only
// the strip's top and bottom rows can be so near the input's ends that those words would lie outside it, and they are
// then loaded item by item.
KILN_INLINE arg::in::Pack fold_misaligned(const arg::in& in, const Strip& strip, Count n, const arg::op& op) {
  const auto load = [&](Count i) { return in.load_pack<Reach::around>(i); };
  const auto load_with_care = [&](Count i) {
    if (i >= in.pack && i + 2 * in.pack <= n) return load(i);
    arg::in::Pack pack;
#pragma unroll
    for (int k = 0; k < in.pack; ++k) pack.items[k] = in[i + k];
    return pack;
  };
  const arg::in::Pack bottom = load_with_care(strip.first + (strip.rows - 1) * strip.stride);
  if (strip.rows == 1) return bottom;
  arg::in::Pack totals = fold_down(load_with_care(strip.first), strip.slice(0, strip.rows - 1), load, op);
  append_row(totals, bottom, op);
  return totals;
}

// One running total of floats would lose digits on a long column. So if `Long`, this cuts the strip into chains, folds
// each with `fold(chain)`, and folds their totals. Otherwise the whole strip is one chain.
template <bool Long, class Fold>
KILN_INLINE auto fold_in_chains(const Strip& strip, Fold fold, const arg::op& op) {
  if constexpr (!Long) return fold(strip);
  decltype(fold(strip)) totals{};
#pragma unroll 1
  for (Count row = 0; row < strip.rows; row += kColumnChain) {
    const auto next = fold(strip.slice(row, min(kColumnChain, strip.rows - row)));
    if (row == 0) {
      totals = next;
    } else {
      append_row(totals, next, op);
    }
  }
  return totals;
}

// Folds a strip that is a single column. `load_item(i)` gives item i.
template <bool Long, class LoadItem>
KILN_INLINE Item fold_column(const Strip& strip, LoadItem load_item, const arg::op& op) {
  const auto load = [&](Count i) { return Pack<Item, 1>{load_item(i)}; };
  const auto fold = [&](const Strip& chain) { return fold_down(load(chain.first), chain, load, op); };
  return fold_in_chains<Long>(strip, fold, op).items[0];
}

// Folds a strip that is a pack of the input's columns. `aligned` says that every row's pack can be loaded as it lies.
template <bool Long>
KILN_INLINE arg::in::Pack fold_pack_of_columns(const arg::in& in, const Strip& strip, bool aligned, Count n,
                                               const arg::op& op) {
  const auto load = [&](Count i) { return in.load_pack(i); };
  const auto fold = [&](const Strip& chain) {
    return aligned || !kNarrow<arg::in> ? fold_down(load(chain.first), chain, load, op)
                                        : fold_misaligned(in, chain, n, op);
  };
  return fold_in_chains<Long>(strip, fold, op);
}

// One thread's work in a pass.
template <bool Long>
KILN_INLINE void fold_strip(const arg::in& in, const arg::out& out, const arg::op& op, const arg::init& init,
                            const ColumnPass& pass, Count tile, const Item* from, Item* to) {
  // The thread writes to row `line` of the pass's output. If its pack was moved left, as at the top of this file, then
  // its first `repeated` columns belong to its left neighbour, and it does not write them.
  const Count across = pass.across();
  const Count worker = tile * kColumnThreads + threadIdx.x;
  const Count line = worker / across;
  const Range part = pass.rows_of(line);
  const Count own_column = worker % across * pass.width;
  const Count column = min(own_column, pass.stride - pass.width);
  const int repeated = own_column - column;
  const Strip strip{.first = part.begin * pass.stride + column, .stride = pass.stride, .rows = part.length()};
  const auto write = [&](int k, const Partial<Item>& total) {
    if (k >= repeated) write_part(out, to, line * pass.stride + column + k, total, op, init);
  };

  wait_for_previous_kernel();
  if (line >= pass.outer * pass.parts) return;

  // If its packs are aligned, or are worth shifting into place, the thread folds all its columns at once.
  const bool aligned = pass.stride % in.pack == 0 && in.wide(0);
  if (in.pack > 1 && pass.width > 1 && strip.rows > 0 && (aligned || can_shift_packs(in, pass.stride))) {
    const auto totals = fold_pack_of_columns<Long>(in, strip, aligned, pass.outer * pass.length * pass.stride, op);
#pragma unroll
    for (int k = 0; k < in.pack; ++k) write(k, {totals.items[k], true});
    return;
  }

  // Otherwise it folds them one after another.
#pragma unroll 1
  for (int k = repeated; k < pass.width; ++k) {
    const Strip single{.first = strip.first + k, .stride = strip.stride, .rows = strip.rows};
    const auto load_total = [&](Count i) { return from[i]; };
    const auto load_input = [&](Count i) { return in[i]; };
    Partial<Item> total;
    if (from != nullptr) {
      total = {fold_column<Long>(single, load_total, op), true};
    } else if (strip.rows > 0) {
      total = {fold_column<Long>(single, load_input, op), true};
    }
    write(k, total);
  }
}

template <bool Long>
KILN_INLINE void fold_pass(const arg::in& in, const arg::out& out, const arg::segments& segments, const arg::op& op,
                           const arg::init& init, const ColumnPass& planned, const Item* from, Item* planned_to) {
  if constexpr (constant::columns) {
    for_tiles_of_pass(segments, planned, planned_to, [&](const ColumnPass& pass, Count tile, Item* to) {
      fold_strip<Long>(in, out, op, init, pass, tile, from, to);
    });
  }
}

// The largest items would otherwise take so many registers that a multiprocessor held one block. 0 sets no bound.
constexpr int kLeastColumnBlocks = sizeof(Item) > 128 ? 2 : 0;

extern "C" __global__ void __launch_bounds__(kColumnThreads, kLeastColumnBlocks)
    fold_columns(arg::in in, arg::out out, arg::segments segments, arg::op op, arg::init init, ColumnPass planned,
                 const Item* from, Item* to) {
  fold_pass<false>(in, out, segments, op, init, planned, from, to);
}

// This is a kernel of its own because chains take more registers, which would cost the usual short columns up to a
// tenth of their speed.
extern "C" __global__ void __launch_bounds__(kColumnThreads, kLeastColumnBlocks)
    fold_long_columns(arg::in in, arg::out out, arg::segments segments, arg::op op, arg::init init, ColumnPass planned,
                      const Item* from, Item* to) {
  if constexpr (may_hold_floats(sizeof(Item))) fold_pass<true>(in, out, segments, op, init, planned, from, to);
}

}  // namespace segmented
