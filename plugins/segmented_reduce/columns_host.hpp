// The host target's fold along the middle axis of [outer, length, inner].
//
// A thread takes a strip of neighbouring columns, and adds one row of it after another to their totals. So it reads
// memory in order, in a loop that vectorises. Where there are few strips, each is also cut into bands of rows. The
// bands' totals then form a smaller array of the same kind, which is folded in the same way.
#pragma once

#include "kiln/device/host_fold.hpp"
#include "kiln/device/host_map.hpp"
#include "kiln/jit/host_array.hpp"

namespace segmented {

// Code that must see the items in order takes one column at a time.
template <class T>
constexpr kiln::Count kStripWidth = kiln::host::kThreadSafe ? kiln::host::divide_up(8192, sizeof(T)) : 1;

// Folds `rows` rows of `width` items, from `first` on, into `totals`. The rows are grouped as a tree, as in
// fold_tree().
template <class In, class Op, class T>
__attribute__((flatten)) void fold_strip(const In& shared_in, kiln::Count first, kiln::Count rows, kiln::Count width,
                                         kiln::Count inner, const Op& shared_op, T* totals) {
  using kiln::host::each_of;
  const In in = shared_in;
  const Op op = shared_op;
  if (rows > kiln::kLongestChain<T, Op>) {
    const kiln::Count left = kiln::left_part(rows, kiln::kLongestChain<T, Op>);
    fold_strip(shared_in, first, left, width, inner, shared_op, totals);
    fold_strip(shared_in, first + left * inner, rows - left, width, inner, shared_op, totals + width);
    return each_of(0, width, [&](kiln::Count j) { totals[j] = op(totals[j], totals[width + j]); });
  }
  // Calls `take(j, item)` for each of a row's items.
  const auto for_row = [&](kiln::Count row, const auto& take) KILN_INLINE_LAMBDA {
    const auto take_line = [&](kiln::Count from, kiln::Count end, const auto& line) KILN_INLINE_LAMBDA {
      each_of(from - row, end - row, [&](kiln::Count j) { take(j, line[row + j]); });
    };
    kiln::host::for_lines(row, row + width, take_line, in);
  };
  for_row(first, [&](kiln::Count j, const T& item) { totals[j] = item; });
  // Four rows at once read four streams from memory, and spare most of the totals' loads and stores.
  const auto add_four_rows = [&]<bool Dense>(kiln::Count row) KILN_INLINE_LAMBDA {
    const auto line = [&](int r) KILN_INLINE_LAMBDA { return kiln::host::line_of<Dense>(in, row + r * inner); };
    const auto a = line(0), b = line(1), c = line(2), d = line(3);
    each_of(0, width, [&](kiln::Count j) {
      const kiln::Count i = row + j;
      totals[j] = op(op(op(op(totals[j], a[i]), b[i + inner]), c[i + 2 * inner]), d[i + 3 * inner]);
    });
  };
  const kiln::Count end = first + rows * inner;
  for (kiln::Count row = first + inner; row < end; row += inner) {
    bool four = kiln::host::kThreadSafe && sizeof(T) <= 8 && row + 3 * inner < end;
    for (kiln::Count r = row; four && r < row + 4 * inner; r += inner) four = kiln::host::line_end(r, in) >= r + width;
    if (four) {
      kiln::host::has_dense_lines(in) ? add_four_rows.template operator()<true>(row)
                                      : add_four_rows.template operator()<false>(row);
      row += 3 * inner;
    } else {
      for_row(row, [&](kiln::Count j, const T& item) { totals[j] = op(totals[j], item); });
    }
  }
}

// Calls `finish(segment, total)` for each column. `length` is at least 1.
template <class In, class Op, class Finish>
void reduce_columns(const In& in, kiln::Count outer, kiln::Count length, kiln::Count inner, const Op& op,
                    const Finish& finish) {
  using namespace kiln::host;
  using kiln::Count;
  using T = typename In::Item;
  constexpr Count kWantedTasks = 64;
  constexpr Count kLeastBandItems = 4096;
  // Each level of fold_strip()'s tree takes a strip of the thread's buffer, which limits the rows of a band.
  constexpr Count kMostBandRows = Count{1} << 16;
  if (outer == 0) return;
  const Count strips = divide_up(inner, kStripWidth<T>);
  const Count width = divide_up(inner, strips);
  const Count even_rows = divide_up(length, divide_up(kWantedTasks, outer * strips));
  const Count rows =
      !kThreadSafe ? length : smaller(larger(larger(even_rows, kLeastBandItems / width), 32), kMostBandRows);
  const Count bands = divide_up(length, rows);

  const kiln::HostArray<T> memory(bands > 1 ? outer * bands * inner : 0);
  T* const band_totals = memory.data();
  const Count task_items = smaller(rows, length) * width;
  const Count tasks = outer * bands * strips;
  const Chunks chunks{tasks, divide_up(Chunks::of(tasks * task_items, sizeof(T)).size, task_items)};
  for_chunks(chunks, outer * length * inner * sizeof(T), [&](const kiln::host::Range& range) {
    T* const totals = static_cast<T*>(range.buffer);
    for (Count task = range.first; task < range.end; ++task) {
      const Count column = task % strips * width;
      const Count band = task / strips % bands;
      const Count block = task / strips / bands;
      const Count count = smaller(width, inner - column);
      fold_strip(in, (block * length + band * rows) * inner + column, smaller(rows, length - band * rows), count, inner,
                 op, totals);
      for (Count j = 0; j < count; ++j) {
        if (bands == 1) {
          finish(block * inner + column + j, totals[j]);
        } else {
          band_totals[(block * bands + band) * inner + column + j] = totals[j];
        }
      }
    }
  });
  if (bands == 1) return;
  for_each_index(outer * inner, bands * sizeof(T), [=](Count s) {
    finish(s, kiln::fold_tree(Span<T>{band_totals}, s / inner * bands * inner + s % inner, bands, op, inner));
  });
}

}  // namespace segmented
