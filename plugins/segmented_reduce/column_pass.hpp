// One pass down the columns of an array, and how it is divided. The host works that out for a number of columns that it
// knows, and the kernels do for one that lies on the device.
//
// If there are too few columns to fill the GPU, a pass cuts each into parts, and leaves the parts' totals in scratch.
// Those are the columns of the next pass. The pass that has a single part writes the results.
//
//   [outer, length, stride]  ->  [outer, parts, stride]  ->  ...  ->  [outer, 1, stride]
//
// A worker folds one part of `width` neighbouring columns. It is a thread in fold_columns, and a block in fold_thin.
#pragma once

#include "layout.hpp"

namespace segmented {

constexpr int kColumnThreads = 256;  // The threads in a block of fold_columns.
constexpr int kMostThin = 32;        // The most columns of fold_thin, which needs a lane for each.

// One running total of floats loses digits on a long column. So a thread that has more than kLongColumn rows folds them
// in chains of kColumnChain rows, and then folds the chains' totals, which keeps five digits of a float. No thread has
// so many rows in an input of up to 1 GiB on an H100.
constexpr Count kLongColumn = 1024;
constexpr Count kColumnChain = 512;

// A shape does not show the items' type, but floats are accumulated in 4 bytes or more. Smaller items need no chains.
constexpr bool may_hold_floats(Count item_size) { return item_size >= 4; }

struct ColumnPass {
  // The workers that it takes to cover one row.
  constexpr Count across() const { return ceil_div(stride, width); }

  // Sets `parts`, `rows` and `tiles`. It aims at enough parts to fill the GPU, as far as their totals fit in scratch
  // and each still has `fewest_rows`.
  constexpr void cut() {
    const Count matrices = larger(outer, 1);
    const Count to_fill_gpu = busy_workers / (matrices * across());
    const Count fit_in_scratch = scratch_items / (matrices * stride);
    const Count wanted = larger(smaller(smaller(to_fill_gpu, fit_in_scratch), length / fewest_rows), 1);
    rows = larger(ceil_div(length, wanted), 1);
    parts = larger(ceil_div(length, rows), 1);
    tiles = ceil_div(outer * parts * across(), block_workers);
  }

  // The pass writes `outer * parts` rows, one for each part of each matrix. This gives the rows of its input, counted
  // through all the matrices, that are folded into row number `line` of those.
  constexpr Range rows_of(Count line) const {
    const Count top = line / parts * length;
    const Count first = line % parts * rows;
    return {top + first, top + smaller(first + rows, length)};
  }

  // The pass reads `outer` matrices, each of `length` rows and `stride` columns.
  Count outer = 0;
  Count length = 0;
  Count stride = 0;

  int width = 1;            // The columns that one worker folds.
  int block_workers = 1;    // The workers in a block.
  Count busy_workers = 0;   // This many keep the GPU busy.
  Count fewest_rows = 1;    // A part with fewer is not worth a worker.
  Count scratch_items = 0;  // The room for the parts' totals.

  Count parts = 1;
  Count rows = 0;  // The rows in each part but the last.
  Count tiles = 0;

  // With a count on the device, only the device knows `parts`, which is the next pass's `length`. It goes through these
  // words of scratch. The first pass has no `earlier_parts`.
  const Count* earlier_parts = nullptr;
  Count* own_parts = nullptr;
};

}  // namespace segmented
