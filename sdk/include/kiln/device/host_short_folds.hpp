// For host variants: folds short ranges side by side, one in each lane of a vector.
//
// A loop over one range ends in a branch, which is mispredicted where the lengths vary. Here each range is loaded with
// a mask, eight such rows are transposed, and step k adds column k to the totals of the ranges that are that long:
//
//   ranges    a0 a1 a2         column 0    a0 b0 c0
//             b0               column 1    a1 -- c1
//             c0 c1            column 2    a2 -- --
//
// Each total takes its items from left to right, so it has the bits that continue_chain() gives.
#pragma once

#include "kiln/device/host_fold.hpp"

namespace kiln::host {

// Each step is done for several vectors before the next begins, since the steps of one vector wait for each other.
constexpr int kShortRanges = 32;
constexpr int kLongestShortRange = 16;

#ifdef __AVX2__
// The lanes of ranges that have ended go on with zeros, so the operator must be plain arithmetic, where that cannot
// show.
template <class T, class Op>
constexpr bool kFoldsSideBySide = kThreadSafe && jit::one_of<T, float, int, unsigned> && (kAdds<Op> || kAssociates<Op>);

using FloatLanes = float __attribute__((vector_size(32)));
using IntLanes = int __attribute__((vector_size(32)));

// Transposes 8 x 8 items of 4 bytes: first within each half of the vectors, and then the halves. The columns
// lie `step` vectors apart.
KILN_INLINE void transpose(const FloatLanes* rows, FloatLanes* columns, int step) {
  FloatLanes pairs[8];
  FloatLanes fours[8];
  for (int r = 0; r < 8; r += 2) {
    pairs[r] = __builtin_shufflevector(rows[r], rows[r + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[r + 1] = __builtin_shufflevector(rows[r], rows[r + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  for (int r = 0; r < 8; r += 2) {
    const int from = r / 4 * 4 + r / 2 % 2;
    fours[r] = __builtin_shufflevector(pairs[from], pairs[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    fours[r + 1] = __builtin_shufflevector(pairs[from], pairs[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
  for (int c = 0; c < 4; ++c) {
    columns[c * step] = __builtin_shufflevector(fours[c], fours[c + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    columns[(c + 4) * step] = __builtin_shufflevector(fours[c], fours[c + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

// Sets to[j] to from[j] for each range that has over `least` items. In a plain loop, the compiler would move the
// arithmetic that gave from[j] under a branch.
template <class T>
KILN_INLINE void take_if_longer(const int* lengths, int least, const T* from, T* to) {
  for (int v = 0; v < kShortRanges / 8; ++v) {
    IntLanes& lanes = ((IntLanes*)to)[v];
    lanes = ((const IntLanes*)lengths)[v] > least ? ((const IntLanes*)from)[v] : lanes;
  }
}

// Sets totals[j] to the fold of the lengths[j] items from items[firsts[j]] on. It reads no others. The total of a
// range whose length is not positive means nothing. `has_long` says whether any range has over 8 items. `lengths`
// and `totals` are aligned to 32 bytes.
template <class T, class Op>
KILN_INLINE void fold_side_by_side(const T* items, const Count* firsts, const int* lengths, bool has_long, const Op& op,
                                   T* totals) {
  alignas(32) T columns[8][kShortRanges];
  const auto load_columns = [&](int from) {
    const IntLanes places = IntLanes{0, 1, 2, 3, 4, 5, 6, 7} + from;
#pragma GCC unroll 1
    for (int j = 0; j < kShortRanges; j += 8) {
      FloatLanes rows[8];
#pragma GCC unroll 8
      for (int r = 0; r < 8; ++r) {
        // An empty range may have any offset, so this is no pointer arithmetic.
        const auto row = reinterpret_cast<unsigned long>(items) + firsts[j + r] * sizeof(T) + from * sizeof(T);
        rows[r] = __builtin_ia32_maskloadps256(reinterpret_cast<const FloatLanes*>(row), lengths[j + r] > places);
      }
      transpose(rows, reinterpret_cast<FloatLanes*>(columns[0] + j), kShortRanges / 8);
    }
  };
  const auto add_columns = [&](int from, int first_column) {
#pragma GCC unroll 1
    for (int j = 0; j < kShortRanges; ++j) {
      T total = first_column == 1 ? columns[0][j] : totals[j];
      totals[j] = total;
#pragma GCC unroll 8
      for (int k = first_column; k < 8; ++k) columns[k][j] = total = op(total, columns[k][j]);
    }
#pragma GCC unroll 8
    for (int k = first_column; k < 8; ++k) take_if_longer(lengths, from + k, columns[k], totals);
  };
  load_columns(0);
  add_columns(0, 1);
  if (!has_long) return;
  load_columns(8);
  add_columns(8, 0);
}
#else
template <class T, class Op>
constexpr bool kFoldsSideBySide = false;

template <class T, class Op>
void fold_side_by_side(const T*, const Count*, const int*, bool, const Op&, T*) = delete;
template <class T>
void take_if_longer(const int*, int, const T*, T*) = delete;
#endif

}  // namespace kiln::host
