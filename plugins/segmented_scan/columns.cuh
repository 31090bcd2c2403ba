// Scans along the middle axis of an array of shape [outer, length, stride], in one pass. Each of the `outer` matrices
// is a *slab*, and each of its columns is a segment. A block takes a *patch*: a rectangle of one slab, or several whole
// slabs if those are small. Patches that lie above each other form a *chain*.
//
//              <------- stride ------->     a patch   <-- width -->
//           ^  | patch 0 | patch 1 |..|               | 0 | 1 | 2 |    Each of a patch's columns is cut into
//    length |  | patch 3 | patch 4 |..|               | 3 | 4 | 5 |    strips, one for each thread. A strip
//           v  | patch 6 | patch 7 |..|               | 6 | 7 | 8 |    may run on from one slab into the next.
//
//   1. The patch is loaded into shared memory.
//   2. Each thread folds its strip, and the block scans those totals down each column. Both start afresh at each slab.
//   3. A decoupled look-back along the chain gives each column the fold of all that comes before it.
//   4. Each thread scans its strip in place, and the patch is stored.
//
// The host chooses patches that hold whole segments where it can, and those skip step 3. If a patch has enough columns
// for all the threads, each is one strip, and step 2 is skipped too. A reverse scan takes patches and rows from the
// bottom, so a row's *position* is its distance from the top or the bottom of the patch.
#pragma once

#include "column_look_back.cuh"
#include "equal_lengths.cuh"
#include "patch.cuh"

namespace segment_scan {

using Item = arg::in::Item;

// Some items of one column, in shared memory.
struct Strip {
  // Calls `visit(item)` for each in turn. It reads several before it writes the first, so that those reads overlap.
  template <bool Writes, class Visit>
  KILN_INLINE void walk(Visit visit) const {
    constexpr int kBatch = sizeof(Item) <= 8 ? 4 : 1;
    Item* at = first;
    int left = count;
#pragma unroll 1
    for (; kBatch > 1 && left >= kBatch; left -= kBatch, at += kBatch * step) {
      Item held[kBatch];
#pragma unroll
      for (int b = 0; b < kBatch; ++b) held[b] = at[b * step];
#pragma unroll
      for (int b = 0; b < kBatch; ++b) {
        visit(held[b]);
        if constexpr (Writes) at[b * step] = held[b];
      }
    }
#pragma unroll 1
    for (; left > 0; --left, at += step) {
      Item item = *at;
      visit(item);
      if constexpr (Writes) *at = item;
    }
  }

  // The same strip without its first `items`.
  KILN_INLINE Strip after(int items) const { return {first + items * step, step, count - items, position + items}; }

  Item* first;
  int step;
  int count;
  int position;  // of the first item's row
};

// Which part of the array a patch is.
struct PatchPlace {
  // Patches are numbered across a slab first, so that blocks which run together share the rows of memory.
  KILN_INLINE PatchPlace(unsigned number, const ColumnPlan& plan, Count outer, bool reverse) {
    const unsigned beside = number % plan.across;
    const unsigned layer = number / plan.across / plan.down;
    node = number / plan.across % plan.down;
    chain = layer * plan.across + beside;

    const Count slab = Count(layer) * plan.slabs;
    const Count position = Count(node) * plan.rows;
    const Count column = Count(beside) * plan.width;
    slabs = items_before(outer, slab, plan.slabs);
    rows = items_before(plan.length, position, plan.rows);
    width = items_before(plan.stride, column, plan.width);
    first = (slab * plan.length + lowest_index(position, rows, plan.length, reverse)) * plan.stride + column;
    first_segment = slab * plan.stride + column;
    strips_in_column = (height() + plan.strip - 1) / plan.strip;
  }

  KILN_INLINE unsigned height() const { return slabs * rows; }
  KILN_INLINE unsigned strips() const { return width * strips_in_column; }

  // Neighbouring strips belong to neighbouring columns.
  KILN_INLINE Strip strip(unsigned number, Item* items, int full_strip, bool reverse) const {
    const int position = number / width * full_strip;
    return {.first = items + (reverse ? height() - 1 - position : position) * width + number % width,
            .step = reverse ? -width : width,
            .count = min(int(height()) - position, full_strip),
            .position = position};
  }

  // The segment of the first item of strip `number`.
  KILN_INLINE Count segment(unsigned number, const Strip& strip, bool reverse) const {
    const int slab = unsigned(strip.position) / rows;
    return first_segment + (reverse ? slabs - 1 - slab : slab) * width + number % width;
  }

  unsigned chain;
  unsigned node;  // its number within the chain
  int slabs;
  int rows;  // in each slab
  int width;
  int strips_in_column;
  Count first;  // its lowest index
  Count first_segment;
};

// Steps 2 and 3, for a patch with at most one strip for each thread. It returns the fold of all that comes before this
// thread's strip in its column.
KILN_INLINE Partial<Item> fold_earlier_rows(const PatchPlace& place, const Strip& strip, const ColumnPlan& plan,
                                            const arg::op& op, char* scratch) {
  Item* const totals = dynamic_shared<Item>();
  const unsigned own = threadIdx.x;
  const bool has_strip = own < place.strips();
  Partial<Item> total;
  int earlier_strips = 0;  // that have a part of the segment in which this strip ends
  if (has_strip) {
    const int head = unsigned(strip.position + strip.count - 1) / place.rows * place.rows;
    strip.after(max(head - strip.position, 0)).walk</*Writes=*/false>([&](const Item& item) {
      total.append(item, op);
    });
    totals[own] = total.value;
    earlier_strips = own / place.width - unsigned(head) / plan.strip;
  }
  const int most_earlier_strips = min(place.strips_in_column - 1, place.rows / plan.strip + 1);
#pragma unroll 1
  for (int distance = 1; distance <= most_earlier_strips; distance *= 2) {
    __syncthreads();
    if (distance <= earlier_strips) total.value = op(totals[own - distance * place.width], total.value);
    __syncthreads();
    if (has_strip) totals[own] = total.value;
  }

  // No strip follows the last one of a column. So its total's place is free for what comes before the patch.
  const unsigned first_of_last = place.strips() - place.width;
  if (plan.down > 1) {
    const int column = has_strip ? int(own - first_of_last) : -1;
    const Partial<Item> earlier =
        ColumnLookBack<Item>(plan, scratch, place.chain, place.width).run(place.node, column, total.value, op);
    if (earlier.filled) totals[own] = earlier.value;
  }
  __syncthreads();

  Partial<Item> before;
  if (has_strip && place.node > 0) before = {totals[first_of_last + own % place.width], true};
  if (has_strip && unsigned(strip.position) % place.rows != 0) before.append(totals[own - place.width], op);
  return before;
}

// `scratch` starts with a counter of tickets, which hand out the patches so that a patch's predecessors have started.
// It is null if there is a block for each patch, and no chain has more than one.
extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    scan_columns(arg::in in, arg::out out, arg::n n, arg::op op, arg::segments segments, arg::init init,
                 arg::inits inits, arg::exclusive exclusive, arg::reverse reverse, ColumnPlan plan, Pacing pacing,
                 char* scratch) {
  const Count outer = checked_segments(n, segments, plan.length, plan.stride) / plan.stride;
  const unsigned patches = arg::segments::on_device() ? plan.patches(outer) : gridDim.x;
  Loads<threads> loads;
#pragma unroll 1
  do {
    __shared__ unsigned ticket;
    if (threadIdx.x == 0) ticket = scratch != nullptr ? atomicAdd(reinterpret_cast<unsigned*>(scratch), 1) : blockIdx.x;
    __syncthreads();
    const unsigned number = ticket;
    if (number >= patches) return;
    stagger(number, patches, pacing);

    // 1. Load. The patch lies in shared memory with the same misalignment as its first item has in the input.
    const PatchPlace place(number, plan, outer, reverse);
    Item* const items =
        dynamic_shared<Item>(constant::patch_offset) + (-items_before_pack<pack>(in, place.first) & (pack - 1));
    const Patch<Item> patch{items, place.first, plan.stride, int(place.height()), place.width};
    patch.load(in, loads, [&] {
      if (plan.down > 1) ColumnLookBack<Item>(plan, scratch, place.chain, place.width).prefetch(place.node);
      if (number + pacing.tiles_ahead >= patches) return;
      const PatchPlace later(number + pacing.tiles_ahead, plan, outer, reverse);
      Patch<Item>{nullptr, later.first, plan.stride, int(later.height()), later.width}.prefetch(in);
    });

    // 2 and 3. Learn what comes before each strip.
    Partial<Item> before;
    if (place.strips_in_column > 1 || plan.down > 1) {
      before = fold_earlier_rows(place, place.strip(threadIdx.x, items, plan.strip, reverse), plan, op, scratch);
    }

    // 4. Scan each strip, and store.
#pragma unroll 1
    for (unsigned s = threadIdx.x; s < place.strips(); s += threads) {
      const Strip strip = place.strip(s, items, plan.strip, reverse);
      Count segment = place.segment(s, strip, reverse);
      Partial<Item> running;
      const auto start_segment = [&] {
        running.filled = arg::inits::present || init;
        if (running.filled) running.value = initial_value(init, inits, segment);
      };
      start_segment();
      if (before.filled) running.append(before.value, op);
      int left_in_slab = place.rows - unsigned(strip.position) % place.rows;
      strip.walk</*Writes=*/true>([&](Item& item) {
        if (left_in_slab == 0) {
          left_in_slab = place.rows;
          segment += strip.step;
          start_segment();
        }
        --left_in_slab;
        const Item earlier = running.value;
        running.append(item, op);
        item = exclusive ? earlier : running.value;
      });
    }
    patch.store(out);
  } while (arg::segments::on_device());
}

}  // namespace segment_scan
