// Writes counts[i] copies of each item, and reads the counts only once wherever they are small.
//
//   items    a  b  c  d
//   counts   2  0  3  1
//   out      a  a  c  c  c  d
//   ranks    0  1  0  1  2  0
//
// A block writes copies a window at a time, and a window has up to about 256 KiB of them. `expand_tiles` gives each
// block a tile of the items. The block adds up the counts, and a decoupled look-back tells it where the tile's copies
// go. If they fit in one window, it writes them. If not, the tile is deferred, since one block would take too long.
//
// `expand_deferred` takes the copies of all deferred tiles as one sequence, and cuts it into pieces, which blocks take
// by ticket. A block loads the counts of those tiles again, which costs little beside more than a window of copies.
//
//   tiles             | small | deferred                 | small | small | deferred        |
//   deferred copies           | piece 0     | piece 1                            | 2  | 3  |
#include "kiln/device/compact.cuh"
#include "write_window.cuh"

using Tiles = OrderedTiles<Totals, threads, arg::n>;

KILN_INLINE void expand_tile(const Tiles::Tile& tile, const arg::in& in, const arg::counts& counts, const arg::out& out,
                             const arg::count_out& count_out, Count capacity, const arg::op& op, const Layout& layout,
                             const Records& records) {
  const auto plus = [](const Totals& a, const Totals& b) {
    // Too large a sum may wrap around here. An earlier tile then reports the fault.
    return Totals{Count(Unsigned(a.copies) + b.copies), Count(Unsigned(a.deferred) + b.deferred)};
  };

  // 1. Add up the counts, and post the sum.
  start_tile(tile.loads, tile_counts(), counts, tile.first, tile.count);
  tile.prefetch_ahead(counts);
  tile.loads.finish();
  const TileCopies copies(tile.count, capacity);
  const bool deferred = copies.total() > layout.window;
  const Totals own{copies.total(), deferred ? copies.total() : 0};
  tile.look_back.post(own, plus);

  // 2. While the predecessors catch up, find the item behind each copy. If this tile needs items from most of its
  // sectors, a later one probably will too.
  constexpr int kDense = 16;
  if (holds_items && !deferred && copies.sources() >= tile.count / kDense) tile.prefetch_ahead(in);
  Window<true> window(layout, tile.first, 0, deferred ? 0 : copies.total());
  if (window.size() > 0) window.prepare(copies, in);

  // 3. Learn where the copies go.
  tile.look_back.fetch(plus);
  Partial<Totals> before{{0, 0}, true};
  tile.look_back.append_earlier_tiles(before, plus);
  const Count place = before.value.copies;
  check_copies(place, capacity - own.copies);
  if (threadIdx.x == threads - 1) {
    const Count deferred_end = before.value.deferred + own.deferred;
    if (records.tiles != nullptr) records.tiles[tile.look_back.tile()] = {tile.first, tile.count, place, deferred_end};
    if (tile.look_back.is_last()) {
      count_out.store(0, place + own.copies);
      if (records.summary != nullptr) *records.summary = {deferred_end, tile.look_back.tile() + 1, 0};
    }
  }

  // 4. Write them.
  write_window(window, in, out, place, op, layout);
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    expand_tiles(arg::in in, arg::counts counts, arg::out out, arg::count_out count_out, arg::n n, Count capacity,
                 arg::op op, Layout layout, Records records, TilePlan plan, Pacing pacing, char* scratch) {
  admit_next_kernel();
  const Tiles tiles(n, plan, pacing, scratch);
  if (tiles.empty()) {
    if (records.summary != nullptr && blockIdx.x == 0 && threadIdx.x == 0) *records.summary = {0, 0, 0};
    return write_none_kept(count_out);
  }
  tiles.for_each(
      [&](const Tiles::Tile& tile) { expand_tile(tile, in, counts, out, count_out, capacity, op, layout, records); });
}

// The tile that holds deferred copy number `copy`. In each round of the search, a warp probes 32 records at once.
KILN_INLINE const TileRecord& tile_of_deferred(const Records& records, Count copy) {
  const TileRecord* tiles = records.tiles;
#pragma unroll 1
  for (int count = records.summary->tiles; count > 1;) {
    const int part = (count - 1) / 32 + 1;
    const auto ends_after_copy = [&](int p) {
      return tiles[min(part * p + part - 1U, count - 1U)].deferred_end > copy;
    };
    const int skipped = part * first_lane<32>(ends_after_copy);
    tiles += skipped;
    count = min(part, count - skipped);
  }
  return *tiles;
}

// How the deferred copies are cut. Multiprocessors do not all store equally fast, so equal shares would leave some idle
// at the end, and many small pieces would each pay for loading a tile. So the pieces come in rounds, with one for each
// block, and shrink from round to round. With three halvings, they hold 1/2, 1/4, 1/8 and 1/8 of a block's even share.
class Pieces {
 public:
  KILN_INLINE Pieces(Count deferred, int least_share) : deferred_(deferred) {
    const Count share = max((deferred + gridDim.x - 1) / gridDim.x, Count(least_share));
    while (halvings_ < kMostHalvings && share >> (halvings_ + 1) >= kLeastShares * least_share) ++halvings_;
    smallest_ = (share >> halvings_) + 1;
  }

  // The first copy of a piece, which is the end of the one before it. Pieces past the last are empty.
  KILN_INLINE Count start(unsigned piece) const {
    const int round = piece / gridDim.x;
    if (round > halvings_) return deferred_;
    const Count in_earlier_rounds = ((smallest_ << halvings_) - (smallest_ << (halvings_ - round))) * gridDim.x;
    return min(in_earlier_rounds + piece % gridDim.x * (smallest_ << max(halvings_ - round - 1, 0)), deferred_);
  }

 private:
  static constexpr int kMostHalvings = 4;
  static constexpr int kLeastShares = 3;  // that a halved piece must still hold

  Count deferred_;
  Count smallest_;
  int halvings_ = 0;
};

// Writes the deferred copies from `next` to `piece_end`. The whole block calls it.
KILN_INLINE void write_deferred(Count next, Count piece_end, Loads<threads>& loads, const arg::in& in,
                                const arg::counts& counts, const arg::out& out, Count capacity, const arg::op& op,
                                const Layout& layout, const Records& records) {
#pragma unroll 1
  while (next < piece_end) {
    const TileRecord& tile = tile_of_deferred(records, next);
    start_tile(loads, tile_counts(), counts, tile.first, tile.count);
    loads.finish();
    const TileCopies copies(tile.count, capacity);

    // This block writes the tile's copies from `start` to `end`.
    Count start = copies.total() - (tile.deferred_end - next);
    const Count end = copies.total() - max(tile.deferred_end - piece_end, Count(0));
    check_copies(start, copies.total());  // Only an iterator that gives other counts the second time can fail these.
    check_copies(tile.place, capacity - copies.total());
#pragma unroll 1
    for (; start < end; start += layout.window) {
      Window<false> window(layout, tile.first, start, items_before(end, start, layout.window));
      window.prepare(copies, in);
      __syncthreads();
      write_window(window, in, out, tile.place + start, op, layout);
      __syncthreads();
    }
    next = tile.deferred_end;
  }
}

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    expand_deferred(arg::in in, arg::counts counts, arg::out out, Count capacity, arg::op op, Layout layout,
                    Records records, int least_share) {
  wait_for_previous_kernel();
  const Count deferred = records.summary->deferred;
  if (Count(blockIdx.x) * least_share >= deferred) return;

  // One thread works out each piece, so that the others need no registers for the cut.
  __shared__ Count start, end;
  __shared__ bool is_last;
  Loads<threads> loads;
#pragma unroll 1
  for (bool is_first = true;; is_first = false) {
    if (threadIdx.x == 0) {
      const Pieces pieces(deferred, least_share);
      const unsigned piece = is_first ? blockIdx.x : gridDim.x + atomicAdd(&records.summary->tickets, 1);
      start = pieces.start(piece);
      end = pieces.start(piece + 1);
      is_last = start == end || pieces.start(gridDim.x) == deferred;  // A single round needs no tickets.
    }
    __syncthreads();
    const bool is_done = is_last;
    write_deferred(start, end, loads, in, counts, out, capacity, op, layout, records);
    if (is_done) return;
  }
}
