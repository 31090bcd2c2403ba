// Scans along the middle axis of an array of shape [outer, length, stride] on the host target. A thread takes a band of
// neighbouring columns, and goes along it row by row with a running total for each column, in a loop that vectorises.
//
// For floats, those totals start afresh for each chain of 32 rows, and a result is op(all before the chain, the chain
// up to the item). The chains' totals are folded as a tree. No column's result depends on the band that it is in.
#pragma once

#include "initial_value.hpp"
#include "kiln/device/host_fold.hpp"
#include "kiln/device/host_map.hpp"
#include "kiln/jit/host_array.hpp"

namespace segment_scan {

using namespace kiln;

// The fold of each column's chains so far, as a binary tree. A stack has a subtree for each bit that is set in the
// number of chains. All the columns have the same number, so each step is a loop over them.
class ColumnTrees {
  using T = arg::in::Item;

 public:
  ColumnTrees(Count most_chains, Count width)
      : width_(width), rows_(most_chains > 0 ? 2 * width * (64 - __builtin_clzll(most_chains)) : 0) {}

  void clear() { chains_ = 0; }

  // Adds a chain to each of `count` columns, and returns the folds of all their chains. It uses up the `totals`.
  KILN_INLINE const T* add(T* totals, Count count, const arg::op& op) {
    int depth = __builtin_popcountll(chains_);
    for (Count k = chains_++; k % 2 == 1; k /= 2) {
      const T* const sibling = subtrees(--depth);
      host::each_of(0, count, [&](Count c) { totals[c] = op(sibling[c], totals[c]); });
    }
    T* const own = subtrees(depth);
    host::each_of(0, count, [&](Count c) { own[c] = totals[c]; });
    if (depth == 0) return own;
    const T* const earlier = folds(depth - 1);
    T* const all = folds(depth);
    host::each_of(0, count, [&](Count c) { all[c] = op(earlier[c], own[c]); });
    return all;
  }

 private:
  KILN_INLINE T* subtrees(int depth) const { return rows_.data() + 2 * depth * width_; }
  // The folds of the subtrees from the bottom of the stack up to this depth.
  KILN_INLINE T* folds(int depth) const { return depth == 0 ? subtrees(0) : subtrees(depth) + width_; }

  Count width_;
  HostArray<T> rows_;
  Count chains_ = 0;
};

struct ColumnScan {
  using T = arg::in::Item;
  static constexpr Count kChain = kLongestChain<T, arg::op>;

  // The wider a band is, the better a core prefetches it. So there is only one for each thread, or as many for each as
  // it takes for the running totals to stay in L1.
  Count band_width(Count outer, Count bytes) const {
    const Count threads = host::divide_up(host::threads_for(bytes), outer);
    const Count bands = threads * host::divide_up(stride, threads * host::divide_up(8 << 10, sizeof(T)));
    const Count line = host::divide_up(64, sizeof(T));
    return host::smaller(host::divide_up(stride, bands * line) * line, stride);
  }

  void run(Count outer) const {
    const Count bytes = 2 * outer * length * stride * sizeof(T);
    const Count width = band_width(outer, bytes);
    const Count across = host::divide_up(stride, width);
    const host::Chunks chunks = host::Chunks::of(outer * across, length * width * sizeof(T), /*least=*/32);
    host::for_chunks(chunks, bytes, [=, *this](const host::Range& range) {
      ColumnTrees trees((length - 1) / kChain, width);
      for (Count band = range.first; band < range.end; ++band) {
        const Count column = band % across * width;
        scan_band(band / across, column, host::smaller(width, stride - column), static_cast<T*>(range.buffer), trees);
      }
    });
  }

  KILN_INLINE void scan_band(Count slab, Count column, Count width, T* running, ColumnTrees& trees) const {
    // Calls `step(c, index)` for each of the band's items in one row.
    const auto for_row = [&](Count position, const auto& step) {
      const Count first = (slab * length + (reverse ? length - 1 - position : position)) * stride + column;
      host::each_of(0, width, [&](Count c) { step(c, first + c); });
    };

    // The first chain goes on from the initial values, or else from the first row.
    Count row = 0;
    if (arg::inits::present || init) {
      for (Count c = 0; c < width; ++c) running[c] = initial_value(init, inits, slab * stride + column + c);
    } else {
      for_row(row++, [&](Count c, Count i) { out.store(i, running[c] = in[i]); });
    }
    for (; row < host::smaller(length, kChain); ++row) {
      for_row(row, [&](Count c, Count i) {
        const T next = op(running[c], in[i]);
        out.store(i, exclusive ? running[c] : next);
        running[c] = next;
      });
    }

    if constexpr (!kExact<T, arg::op>) {
      trees.clear();
      while (row < length) {
        const T* const before = trees.add(running, width, op);
        const Count chain_end = host::smaller(length, row + kChain);
        for_row(row++, [&](Count c, Count i) {
          running[c] = in[i];
          out.store(i, exclusive ? before[c] : op(before[c], running[c]));
        });
        for (; row < chain_end; ++row) {
          for_row(row, [&](Count c, Count i) {
            const T next = op(running[c], in[i]);
            out.store(i, op(before[c], exclusive ? running[c] : next));
            running[c] = next;
          });
        }
      }
    }
  }

  arg::in in;
  arg::out out;
  arg::op op;
  arg::init init;
  arg::inits inits;
  arg::exclusive exclusive;
  arg::reverse reverse;
  Count length;
  Count stride;
};

}  // namespace segment_scan
