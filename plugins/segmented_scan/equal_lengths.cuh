// Scans segments of one length that lie end to end. Their heads follow from the positions alone. If a tile
// can hold a whole segment, the host gives each tile only whole ones, and there is no look-back.
#pragma once

#include "kiln/device/segments.hpp"
#include "strips.cuh"

namespace segment_scan {

// Reads the number of segments, and checks what the host could not.
KILN_INLINE Count checked_segments(const arg::n& n, const arg::segments& segments, Count length, Count stride) {
  const Count count = segments;
  if constexpr (arg::n::on_device() || arg::segments::on_device()) check_equal_lengths(count, n, length, stride);
  return count;
}

// The heads of a tile lie at `lead`, `lead + period`, and so on.
struct Period {
  // No tile is this long, so any greater distance can be cut to it, and then fits in 32 bits.
  static constexpr Count kBeyondTile = 1 << 24;

  KILN_INLINE Period(Count first, Count length)
      : first_segment((first + length - 1) / length),
        lead(min(first_segment * length - first, kBeyondTile)),
        period(min(length, kBeyondTile)) {}

  KILN_INLINE TileHeads find_heads(int count) const {
    unsigned pattern = 1;  // a word that starts with a head
#pragma unroll 1
    for (unsigned shift = period; shift < 32; shift *= 2) pattern |= pattern << shift;
#pragma unroll 1
    for (unsigned p = 32 * threadIdx.x; p < count; p += 32 * threads) {
      const unsigned to_head = p <= lead ? lead - p : period - 1 - (p - lead - 1) % period;
      TileHeads::heads()[p / 32] = to_head < 32 ? pattern << to_head : 0;
    }
    return {};
  }

  // The segments are numbered in the order of the scan.
  KILN_INLINE Count segment_of_head(int p) const { return first_segment + (p - lead) / period; }

  Count first_segment;  // that has its head in this tile or a later one
  unsigned lead;
  unsigned period;
};

// The number of items in all the segments, in the form that OrderedTiles takes.
struct ItemCount {
  static constexpr bool on_device() { return arg::segments::on_device(); }
  KILN_INLINE operator Count() const { return count; }

  Count count;
};

// If `whole_tile` is not 0, each block takes that many items, which are whole segments, as if they were all there is.
extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    scan_rows(arg::in in, arg::out out, arg::n n, arg::op op, arg::segments segments, Count length, Count stride,
              arg::init init, arg::inits inits, arg::exclusive exclusive, arg::reverse reverse, TilePlan plan,
              Pacing pacing, char* scratch, int whole_tile) {
  using Tiles = RowTiles<arg::in, ItemCount>;
  const Count count = checked_segments(n, segments, length, stride);
  const Count items = count * length;
  const Count earlier = Count(blockIdx.x) * whole_tile;
  const Tiles tiles({whole_tile > 0 ? items_before(items, earlier, whole_tile) : items}, plan, pacing, scratch);
  if (tiles.empty()) return;
  tiles.for_each([&](Tiles::Tile tile) {
    tile.first += earlier;
    tile.n = items;
    const Period period(tile.first, length);
    const auto find_heads = [&] { return period.find_heads(tile.count); };
    const auto segment_at = [&](int p) {
      return reverse ? count - 1 - period.segment_of_head(p) : period.segment_of_head(p);
    };
    TileScan(tile, in, out, op, exclusive, reverse).run(init, inits, find_heads, segment_at);
  });
}

}  // namespace segment_scan
