// Scans segments between offsets. They may come in any order, so no tile can search for its own. There are two ways
// for a tile to find its heads:
//
//   - If there are few segments, each tile reads all the offsets. The call is then a single kernel.
//   - Otherwise the kernel mark_segments first reads them once, and sets bits in zeroed scratch.
//
// Either way the segments become two bitmaps. One has their heads. In the other, each segment toggles the bits of its
// first position and of the one after its last, so that a position lies in a segment if an odd number of toggles come
// up to it. Where one segment ends and the next begins, two toggles cancel:
//
//   segments    [a  a  a] [b  b]  .  .  [c  c  c ...
//   heads        1  0  0   1  0   0  0   1  0  0
//   toggles      1  0  0   0  0   1  0   1  0  0
//
// In scratch, a third bitmap has that parity at the start of each stretch of 4,096 positions, so a tile counts only the
// toggles of the stretch in which it starts.
#pragma once

#include "mark_segments.cuh"
#include "strips.cuh"

namespace segment_scan {

using Tiles = RowTiles<arg::in, arg::n>;

// Each way to find the heads leaves the toggles in TileHeads::covered(), ends with a
// barrier, and returns whether the toggles before the tile are odd.

KILN_INLINE bool read_offsets(const Tiles::Tile& tile, const arg::begin& begin, const arg::end& end, int segments,
                              bool reverse, unsigned* owners) {
  unsigned* const heads = TileHeads::heads();
  unsigned* const toggles = TileHeads::covered();
#pragma unroll 1
  for (int w = threadIdx.x; w < TileHeads::words(tile.count); w += threads) heads[w] = toggles[w] = 0;
  __syncthreads();

  const Positions positions{tile.n, reverse};
  const auto mark = [&](int s, Offsets offsets) {
    if (!positions.filled(offsets)) return;
    const Count head = positions.head(offsets) - tile.first;
    const Count past = positions.past(offsets) - tile.first;
    if (head >= tile.count || past <= 0) return;
    const int from = max(head, 0LL);
    if (head >= 0) atomicOr(heads + from / 32, 1U << from % 32);
    if (head >= 0 && arg::inits::present) owners[tile.first + from] = s;
    atomicXor(toggles + from / 32, 1U << from % 32);
    if (past < tile.count) atomicXor(toggles + int(past) / 32, 1U << int(past) % 32);
  };
  in_full_batches<threads, 4>(
      threadIdx.x, segments,
      [&](int s) {
        return Offsets{begin[s], end[s]};
      },
      mark);
  __syncthreads();
  return false;
}

KILN_INLINE bool read_marks(const Tiles::Tile& tile, const Marks& marks) {
  // Only the marks come from that kernel, so the tile's items are already on their way.
  wait_for_previous_kernel();

  // Each thread prefetches a 32-byte sector of a later tile's marks.
  constexpr int kInSector = 32 * 32 / sizeof(MarkWord);
  const Count later = tile.first + Count(tile.tiles_ahead) * tile.capacity + threadIdx.x * kInSector;
  if (threadIdx.x * kInSector < tile.capacity && later < tile.n) prefetch_sector(marks.words + (later >> 5));

  // Words [-before, 0) are those of the tile's stretch that come before the tile.
  const MarkWord* const words = marks.words + (tile.first >> 5);
  const int before = (tile.first & ((1 << kStretchShift) - 1)) >> 5;
  const Count stretch = tile.first >> kStretchShift;
  const unsigned open = marks.open[stretch >> 5] >> (stretch & 31) & 1;
  unsigned earlier = 0;
  in_full_batches<threads, 3>(
      int(threadIdx.x) - before, TileHeads::words(tile.count), [&](int w) { return words[w]; },
      [&](int w, MarkWord word) {
        if (w < 0) {
          earlier ^= word.toggles;
        } else {
          TileHeads::heads()[w] = word.heads;
          TileHeads::covered()[w] = word.toggles;
        }
      });
  return (__syncthreads_count(__popc(earlier) & 1) ^ open) & 1;
}

// Returns whether the tile has a gap, and if so turns its toggles into the bits of the covered positions.
KILN_INLINE bool find_gaps(int count, bool odd) {
  unsigned* const bitmap = TileHeads::covered();
  const int words = TileHeads::words(count);
  unsigned unexpected = 0;
#pragma unroll 1
  for (int w = threadIdx.x; w < words; w += threads) unexpected |= bitmap[w] ^ (w == 0 && !odd ? 1 : 0);
  if (!__syncthreads_or(unexpected != 0)) return false;

    // This is a scan of the bits with XOR: within each word, and then across 32 words at a time.
#pragma unroll 1
  for (int first = 0; warp() == 0 && first < words; first += 32) {
    const int w = first + lane();
    unsigned bits = w < words ? bitmap[w] : 0;
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) bits ^= bits << distance;
    const unsigned odd_words = __ballot_sync(kAllLanes, bits >> 31);
    if (w < words) bitmap[w] = (__popc(odd_words & ((1U << lane()) - 1)) ^ odd) & 1 ? ~bits : bits;
    odd ^= __popc(odd_words) & 1;
  }
  __syncthreads();
  return true;
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    scan_rows(arg::in in, arg::out out, arg::n n, arg::op op, arg::segments segments, arg::begin begin, arg::end end,
              arg::init init, arg::inits inits, arg::exclusive exclusive, arg::reverse reverse, Marks marks,
              TilePlan plan, Pacing pacing, char* scratch) {
  const bool marked = marks.words != nullptr;
  const int unmarked_segments = marked ? 0 : Count(segments);
  const Tiles tiles(n, plan, pacing, scratch);
  if (tiles.empty()) {
    wait_for_previous_kernel();  // Whatever follows in the stream may reuse the scratch that it writes.
#pragma unroll 1
    for (int s = threadIdx.x; s < unmarked_segments; s += threads) Positions{0}.filled({begin[s], end[s]});
    return;
  }
  tiles.for_each([&](const Tiles::Tile& tile) {
    const auto find_heads = [&] {
      const bool odd =
          marked ? read_marks(tile, marks) : read_offsets(tile, begin, end, unmarked_segments, reverse, marks.owners);
      return TileHeads{.has_gaps = find_gaps(tile.count, odd)};
    };
    const auto segment_at = [&](int p) { return marks.owners[tile.first + p]; };
    TileScan(tile, in, out, op, exclusive, reverse).run(init, inits, find_heads, segment_at);
  });
}

}  // namespace segment_scan
