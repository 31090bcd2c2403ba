// Where the segments start in a tile.
//
// An item's *position* is its place in the order of the scan: its index, or in a reverse scan its distance from the
// last item. A segment's *head* is its item with the lowest position. Two bitmaps in shared memory describe a tile:
//
//   segments    [a  a  a] [b  b]  .  .  [c  c  c ...
//   heads        1  0  0   1  0   0  0   1  0  0
//   covered      1  1  1   1  1   0  0   1  1  1       This one is filled in only if the tile has a gap.
#pragma once

#include "kiln/device/grid.cuh"
#include "layout.hpp"

namespace segment_scan {

using namespace kiln;
using constant::threads;

// Its functions take positions within the tile.
struct TileHeads {
  static KILN_INLINE unsigned* heads() { return dynamic_shared<unsigned>(constant::bitmaps_offset); }
  static KILN_INLINE unsigned* covered() { return heads() + constant::bitmap_words; }
  // The words that each bitmap has for a tile of `count` items.
  static KILN_INLINE int words(int count) { return (count + 31) / 32; }

  // The head bits of positions p to p + 31. Those past the tile's end are garbage.
  KILN_INLINE unsigned bits_from(int p) const { return __funnelshift_r(heads()[p / 32], heads()[p / 32 + 1], p); }
  KILN_INLINE bool is_head(int p) const { return heads()[p / 32] >> p % 32 & 1; }
  KILN_INLINE bool in_gap(int p) const { return has_gaps && (covered()[p / 32] >> p % 32 & 1) == 0; }

  // Calls `visit(p)` for each head among positions [begin, end).
  template <class Visit>
  KILN_INLINE void for_each(int begin, int end, Visit visit) const {
#pragma unroll 1
    for (int p = begin; p < end; p += 32) {
#pragma unroll 1
      for (unsigned bits = bits_before(end, p); bits != 0; bits &= bits - 1) visit(p + __ffs(bits) - 1);
    }
  }

  // The last head among positions [begin, end), or -1.
  KILN_INLINE int last(int begin, int end) const {
    int head = -1;
#pragma unroll 1
    for (int p = begin; p < end; p += 32) {
      if (const unsigned bits = bits_before(end, p)) head = p + 31 - __clz(bits);
    }
    return head;
  }

  bool has_gaps = false;

 private:
  KILN_INLINE unsigned bits_before(int end, int p) const { return bits_from(p) & ~0U >> max(p + 32 - end, 0); }
};

}  // namespace segment_scan
