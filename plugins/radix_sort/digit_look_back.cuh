// A decoupled look-back that tells each tile of a split where its records of each digit go.
//
// It has a row of words for each tile, with a word for each digit. Row 0 holds the children's first positions. Tile t
// posts to row t + 1: first its own counts, and then the positions just past its records. To find its own positions,
// it adds up the rows from t downwards, until it meets one that holds positions.
//
// The first tiles of a split all start together, so none of them finds positions nearby. They therefore form groups.
// The last tile of a group posts the counts of its whole group, and a later tile reads only that row of the group:
//
//   row             0 | 1  2  3  4 | 5  6  7  8 | 9  10  11      (with groups of 4)
//   tile 11 reads   *            *            *   *   *   *
#pragma once

#include "kiln/device/atomics.cuh"
#include "records.cuh"

namespace radix {

// One digit's column of the look-back, for one tile.
class DigitLookBack {
  // A tile reads the rows of its own group at once. Each of them takes two registers.
  static constexpr int kGroup = 8;
  // Later tiles seldom go back far. On an H200, reading two rows at once makes their split an eighth slower.
  static constexpr int kLaterRowsInFlight = 1;

 public:
  KILN_INLINE DigitLookBack(const Split& split, unsigned tile, bool last_tile, int level)
      : column_(global<Wide>(split.rows) + threadIdx.x),
        digits_(split.digits),
        tile_(tile),
        last_tile_(last_tile),
        level_(level) {}

  // Announces the tile's number of records of this digit.
  KILN_INLINE void announce(int records) const {
    if (!ends_group()) post(/*inclusive=*/false, records);
  }

  // Returns the position of the first of those records.
  KILN_INLINE Count wait(int records) const {
    const Count position = tile_ < grouped_tiles() ? add_rows<kGroup>(records) : add_rows<kLaterRowsInFlight>(records);
    post(/*inclusive=*/true, position + records);
    return position;
  }

  // In place of those two, where the order within a child cannot show: it takes room from row 0, after the tiles that
  // came sooner, and waits for nobody.
  KILN_INLINE Count reserve(int records) const { return atomicAdd(word(0), Wide(records)) & (kInclusive - 1); }

 private:
  static KILN_INLINE unsigned grouped_tiles() { return gridDim.x / kGroup * kGroup; }
  KILN_INLINE bool ends_group() const { return tile_ < grouped_tiles() && tile_ % kGroup == kGroup - 1; }
  KILN_INLINE Wide* word(unsigned row) const { return column_ + Wide(row) * digits_; }

  KILN_INLINE void post(bool inclusive, Count records) const {
    if (!last_tile_) store_relaxed(word(tile_ + 1), look_back_word(level_, inclusive, records));
  }

  template <int RowsInFlight>
  KILN_INLINE Count add_rows(int records) const {
    const int last_group_row = min(tile_ / kGroup * kGroup, grouped_tiles());
    Count sum = 0;
    for (int row = tile_;;) {
      if (row == last_group_row && ends_group()) post(/*inclusive=*/false, sum + records);
      const int step = row > last_group_row ? 1 : kGroup;
      const int lowest = row > last_group_row ? last_group_row + 1 : 0;
      Wide words[RowsInFlight];
#pragma unroll
      for (int i = 0; i < RowsInFlight; ++i)
        words[i] = row - i * step >= lowest ? load_relaxed(word(row - i * step)) : 0;
#pragma unroll
      for (int i = 0; i < RowsInFlight; ++i, row -= step) {
        if (words[i] >> kLevelShift != level_ + 1) break;  // It is not posted yet, so it is read again.
        sum += words[i] & (kInclusive - 1);
        if (words[i] & kInclusive) return sum;
      }
    }
  }

  Wide* column_;
  unsigned digits_;
  unsigned tile_;
  bool last_tile_;
  int level_;
};

}  // namespace radix
