// Scans along the middle axis of an array of shape [outer, length, stride] on the host target. A thread takes a band of
// neighbouring columns, and goes along it row by row with a running total for each column, in a loop that vectorises.
//
// For floats, those totals start afresh for each chain of 32 rows, and a result is op(all before the chain, the chain
// up to the item). The chains' totals are folded as a tree. No column's result depends on the band that it is in.
#pragma once

#include <vector>

#include "initial_value.hpp"
#include "kiln/device/host_fold.hpp"
#include "kiln/device/host_map.hpp"

namespace segment_scan {

using namespace kiln;

struct ColumnScan {
  using T = arg::in::Item;
  using Trees = std::vector<TreeTotal<T, arg::op>>;
  static constexpr Count kChain = kLongestChain<T, arg::op>;

  // A band's rows have up to a page, which a core prefetches well. They are cut down to four cache lines if that is
  // what it takes to give the threads some bands each.
  Count band_width(Count outer) const {
    constexpr Count kBandsWanted = 32;
    const Count even = host::divide_up(stride, host::divide_up(kBandsWanted, outer));
    const Count least = host::divide_up(256, sizeof(T));
    return host::smaller(host::divide_up(even, least) * least, host::smaller(host::divide_up(4096, sizeof(T)), stride));
  }

  void run(Count outer) const {
    const Count width = band_width(outer);
    const Count across = host::divide_up(stride, width);
    const host::Chunks chunks = host::Chunks::of(outer * across, length * width * sizeof(T), /*least=*/32);
    host::for_chunks(chunks, 2 * outer * length * stride * sizeof(T), [=, *this](const host::Range& range) {
      void* buffer = range.buffer;
      T* const before = host::carve<T>(buffer, width).items;
      T* const running = host::carve<T>(buffer, width).items;
      Trees trees(length > kChain ? width : 0);
      for (Count band = range.first; band < range.end; ++band) {
        const Count column = band % across * width;
        scan_band(band / across, column, host::smaller(width, stride - column), before, running, trees);
      }
    });
  }

  KILN_INLINE void scan_band(Count slab, Count column, Count width, T* before, T* running, Trees& trees) const {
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
      for (auto& tree : trees) tree.clear();
      while (row < length) {
        for (Count c = 0; c < width; ++c) {
          trees[c].add(running[c], op);
          before[c] = trees[c].total(op);
        }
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
