// Scans along the middle axis of an array of shape [outer, length, stride] on the host target. A thread goes down
// neighbouring columns row by row, with a running total for each column, in a loop that vectorises.
//
// For floats, those totals start afresh for each chain of 32 rows, and a result is op(all before the chain, the chain
// up to the item). The chains' totals are folded as a tree.
//
// Threads share the work in one of two ways, which give the same bits:
//
//   by bands   Each takes some of the columns, from top to bottom.
//   by rows    Where the rows are too short for that, each takes a chunk of whole rows. As in host_scan.hpp, it folds
//              the chunk, takes its turn to learn what precedes it, and then scans it from the cache.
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

  // `base` is the fold of what precedes the first chain in each column, or null.
  void clear(const T* base) {
    chains_ = 0;
    base_ = base;
  }

  // Adds a chain to each of `count` columns, and returns the folds of all their chains. It uses up the `totals`.
  KILN_INLINE const T* add(T* totals, Count count, const arg::op& op) {
    int depth = __builtin_popcountll(chains_);
    for (Count k = chains_++; k % 2 == 1; k /= 2) {
      const T* const sibling = subtrees(--depth);
      host::each_of(0, count, [&](Count c) { totals[c] = op(sibling[c], totals[c]); });
    }
    T* const own = subtrees(depth);
    host::each_of(0, count, [&](Count c) { own[c] = totals[c]; });
    const T* const earlier = depth == 0 ? base_ : folds(depth - 1);
    T* const all = folds(depth);
    if (earlier != nullptr) host::each_of(0, count, [&](Count c) { all[c] = op(earlier[c], own[c]); });
    return all;
  }

 private:
  KILN_INLINE T* subtrees(int depth) const { return rows_.data() + 2 * depth * width_; }
  // The folds of the base and of the subtrees from the bottom of the stack up to this depth.
  KILN_INLINE T* folds(int depth) const { return subtrees(depth) + (depth == 0 && base_ == nullptr ? 0 : width_); }

  Count width_;
  HostArray<T> rows_;
  Count chains_ = 0;
  const T* base_ = nullptr;
};

struct ColumnScan {
  using T = arg::in::Item;
  static constexpr Count kChain = kLongestChain<T, arg::op>;

  // Some rows of some columns in one of the `outer` slabs. Rows are counted in the order of the scan.
  struct Patch {
    Count slab;
    Count column;
    Count width;
    Count first_row;
    Count end_row;
  };

  void run(Count outer) const {
    const Count bytes = 2 * outer * length * stride * sizeof(T);
    const Count threads_for_slab = host::divide_up(host::threads_for(bytes), outer);
    // A chunk's total is grouped otherwise than a running one, which a user's operator on integers may show.
    constexpr bool kMayRegroup = !kExact<T, arg::op> || host::kAssociates<arg::op>;
    constexpr Count kNarrowBandBytes = 1024;  // A core reads a narrower band from memory slowly.
    const bool narrow = threads_for_slab > 1 && stride * Count{sizeof(T)} < threads_for_slab * kNarrowBandBytes;
    if (!kMayRegroup || !narrow || length < 4 * chunk_rows()) return by_bands(outer, bytes, threads_for_slab);
    for (Count slab = 0; slab < outer; ++slab) by_rows(slab);
  }

  // The wider a band is, the better a core prefetches it. So there is only one for each thread, or as many for each as
  // it takes for the running totals to stay in L1.
  Count band_width(Count threads) const {
    const Count bands = threads * host::divide_up(stride, threads * host::divide_up(8 << 10, sizeof(T)));
    const Count line = host::divide_up(64, sizeof(T));
    return host::smaller(host::divide_up(stride, bands * line) * line, stride);
  }

  void by_bands(Count outer, Count bytes, Count threads_for_slab) const {
    const Count width = band_width(threads_for_slab);
    const Count across = host::divide_up(stride, width);
    const host::Chunks chunks = host::Chunks::of(outer * across, length * width * sizeof(T), /*least=*/32);
    host::for_chunks(chunks, bytes, [=, *this](const host::Range& range) {
      ColumnTrees trees((length - 1) / kChain, width);
      for (Count band = range.first; band < range.end; ++band) {
        const Count column = band % across * width;
        const Patch patch{band / across, column, host::smaller(width, stride - column), 0, length};
        walk</*Stores=*/true>(patch, nullptr, static_cast<T*>(range.buffer), trees);
      }
    });
  }

  // A chunk has a power of two of chains, so it is one subtree of the tree over all the rows.
  Count chunk_rows() const {
    Count rows = 32;
    while (2 * rows * stride * Count{sizeof(T)} <= host::kChunkBytes) rows *= 2;
    return rows;
  }

  void by_rows(Count slab) const {
    const host::Chunks chunks{length, chunk_rows()};
    ColumnTrees earlier_chunks(chunks.count(), stride);
    host::Carry<const T*> before;
    before.value = nullptr;
    const Count bytes = 2 * length * stride * sizeof(T);
    host::for_chunks<host::Order::in_turn>(chunks, bytes, [&, self = *this](const host::Range& range) {
      const Count width = self.stride;
      ColumnTrees trees(host::divide_up(chunks.size, kChain), width);
      void* buffer = range.buffer;
      T* const running = host::carve<T>(buffer, width).items;
      T* const prefix = host::carve<T>(buffer, width).items;
      for (Count chunk = range.first_chunk; chunk < range.end_chunk; ++chunk) {
        const Patch patch{slab, 0, width, chunk * chunks.size, host::smaller((chunk + 1) * chunks.size, chunks.n)};
        self.walk</*Stores=*/false>(patch, nullptr, running, trees);
        const T* const total = trees.add(running, width, self.op);
        host::each_of(0, width, [&](Count c) { running[c] = total[c]; });

        before.await(range, chunk);
        if (chunk > 0) host::each_of(0, width, [&](Count c) { prefix[c] = before.value[c]; });
        before.value = earlier_chunks.add(running, width, self.op);
        before.pass_to(chunk + 1);

        self.walk</*Stores=*/true>(patch, chunk > 0 ? prefix : nullptr, running, trees);
      }
    });
  }

  // Scans a patch, or only folds it unless it `Stores`. `prefix` is the fold of the rows above it, which only a scan
  // from a later row needs. It leaves the last chain's totals in `running`, and those of the others in `trees`.
  template <bool Stores>
  KILN_INLINE void walk(Patch patch, const T* prefix, T* running, ColumnTrees& trees) const {
    const Count width = patch.width;
    Count row = patch.first_row;
    const bool far_rows = width < stride && host::should_stream(out, length * stride);
    const auto index_of = [&](Count r) {
      return (patch.slab * length + (reverse ? length - 1 - r : r)) * stride + patch.column;
    };
    // Calls `step(c, index)` for each of the patch's items in the next row. Out of line, it would not be vectorised.
    const auto next_row = [&](const auto& step) KILN_INLINE_LAMBDA {
      const Count first = index_of(row++);
      // Where the patch is a band of a large array, the processor cannot foresee the jump to the next row.
      constexpr Count kPiece = host::divide_up(256, sizeof(T));
      Count c = 0;
      for (; far_rows && c + kPiece <= width; c += kPiece) {
        const Count to_next_row = (reverse ? -stride : stride) * Count{sizeof(T)};
        host::prefetch_ahead(in, first + c, kPiece, to_next_row);
        host::prefetch_ahead(out, first + c, kPiece, to_next_row);
        host::each_of(0, kPiece, [&](Count k) { step(c + k, first + c + k); });
      }
      host::each_of(c, width, [&](Count k) { step(k, first + k); });
    };
    // Takes the rows up to `end`. `result(c, fold)` is what it stores for a fold of column c's chain.
    const auto continue_chain = [&](Count end, const auto& result) KILN_INLINE_LAMBDA {
      const auto take = [&](Count c, Count i, T& total) {
        const T next = op(total, in[i]);
        if constexpr (Stores) out.store(i, result(c, exclusive ? total : next));
        total = next;
      };
      end = host::smaller(end, patch.end_row);
      // Rows that are shorter than a vector are taken 32 at a time, column by column, with the total in a register.
      while (host::kThreadSafe && width * sizeof(T) < 32 && row < end) {
        const Count stop = host::smaller(end, row + 32);
        for (Count c = 0; c < width; ++c) {
          T total = running[c];
          for (Count r = row; r < stop; ++r) take(c, index_of(r) + c, total);
          running[c] = total;
        }
        row = stop;
      }
      while (row < end) next_row([&](Count c, Count i) { take(c, i, running[c]); });
    };
    const auto as_it_is = [](Count, const T& fold) { return fold; };
    trees.clear(prefix);

    // The first chain goes on from the initial values, or an exact one from the prefix. Otherwise it starts afresh.
    const T* before = prefix;
    if (prefix == nullptr || kExact<T, arg::op>) {
      if (prefix != nullptr) {
        host::each_of(0, width, [&](Count c) { running[c] = prefix[c]; });
      } else if (row == 0 && (arg::inits::present || init)) {
        const Count segment = patch.slab * stride + patch.column;
        for (Count c = 0; c < width; ++c) running[c] = initial_value(init, inits, segment + c);
      } else {
        next_row([&](Count c, Count i) {
          running[c] = in[i];
          if constexpr (Stores) out.store(i, running[c]);
        });
      }
      continue_chain(patch.first_row + kChain, as_it_is);
      before = nullptr;
    }

    if constexpr (!kExact<T, arg::op>) {
      for (; row < patch.end_row; before = nullptr) {
        if (before == nullptr) before = trees.add(running, width, op);
        const Count chain_end = row + kChain;
        next_row([&](Count c, Count i) {
          running[c] = in[i];
          if constexpr (Stores) out.store(i, exclusive ? before[c] : op(before[c], running[c]));
        });
        continue_chain(chain_end, [&](Count c, const T& fold) { return op(before[c], fold); });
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
