// The two kernels of a pass over the long segments. They are merge_sort's, except that each segment has runs, ways and
// a number of passes of its own. Their tiles are those that sort_listed has described.
//
// The host launches as many passes as a segment of all the items would need. A segment sits out those that it does not
// need, and if no segment needs a pass, its kernels end at once.
#pragma once

#include "kiln/device/find_cut.cuh"
#include "kiln/device/merge_pieces.cuh"
#include "lists.cuh"

namespace segment_sort {

// Pass number `index` of the segment that long tile number `number` belongs to.
KILN_INLINE Pass pass_of(const LongTile& tile, unsigned number, int index, const Lists& lists,
                         const Workspace& workspace) {
  // The passes share the levels of the binary merge tree about equally.
  const int levels = 32 - __clz(tile.tiles - 1);
  const int levels_before = levels * index / tile.passes;
  const int lanes = 1 << (levels * (index + 1) / tile.passes - levels_before);
  const unsigned first_tile = number - tile.index;
  return {.from = workspace.written(tile.passes - index),
          .to = workspace.written(tile.passes - index - 1),
          .cuts = workspace.cuts + Count(first_tile) * kShape.most_ways,
          .crossed = &lists.long_tiles.entries[first_tile + index].crossed,
          .first = tile.segment.first,
          .end = tile.segment.first + tile.segment.length,
          .run_length = Count(tile.tile_length) << levels_before,
          .tiles = tile.tiles,
          .group_tiles = unsigned(lanes) << levels_before,
          .tile_length = tile.tile_length,
          .tolerance = TileShape(kShape).tolerance(kShape.most_ways, tile.tile_length),
          .ways = int(min(unsigned(lanes), ((tile.tiles - 1) >> levels_before) + 1)),
          .lanes = lanes};
}

// The long tiles, or none if no segment needs this pass. It waits for the previous kernel, as even an idle kernel must.
KILN_INLINE unsigned tiles_of_pass(const Lists& lists, int index) {
  admit_next_kernel();
  wait_for_previous_kernel();
  return index < lists.counters->passes ? long_tiles_in(lists.counters->long_list) : 0;
}

// A warp finds each tile's cut, and checks that it does not cross the next one. For that, one more warp of the block
// finds the cut that the next block's first warp writes.
extern "C" __global__ void __launch_bounds__(kCutThreads, 2)
    cut_long(arg::op op, Lists lists, Workspace workspace, int index) {
  __shared__ Count splitters[kCutThreads];
  const unsigned tiles = tiles_of_pass(lists, index);
  if (tiles == 0) return;
  // The searches of one multiprocessor slow each other down, so every block takes equally many cuts in each round.
  const unsigned per_block = (tiles - 1) / gridDim.x + 1;
  const unsigned rounds = (per_block - 1) / (kCutThreads / 32 - 1) + 1;
  const unsigned cuts = (per_block - 1) / rounds + 1;
#pragma unroll 1
  for (unsigned first = blockIdx.x * cuts; first < tiles; first += gridDim.x * cuts) {
    const unsigned number = first + warp();
    int* crossed = nullptr;  // It is set if this warp is to compare its cut with the next.
    if (warp() <= cuts && number < tiles && index < lists.long_tiles.entries[number].passes) {
      const LongTile& tile = lists.long_tiles.entries[number];
      const Pass pass = pass_of(tile, number, index, lists, workspace);
      const Run run(pass, tile.index, lane());
      const Count splitter =
          find_cut(global_column<Key>(pass.from.keys), run, pass.tolerance, Team(32), Less{{op, workspace.stash}});
      splitters[threadIdx.x] = splitter;
      if (warp() < cuts && lane() < pass.lanes) {
        pass.cuts[Count(tile.index) * pass.lanes + lane()] = splitter;
        if (!run.last_tile) crossed = pass.crossed;
      }
    }
    __syncthreads();
    if (crossed != nullptr && splitters[threadIdx.x] > splitters[threadIdx.x + 32]) *crossed = 1;
    __syncthreads();  // The next tiles overwrite the splitters.
  }
}

// A block merges the pieces of a tile, and stores the result.
extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    merge_long(arg::keys_out keys_out, arg::op op, arg::values_out values_out, Lists lists, Workspace workspace,
               int index, int tiles_ahead) {
  __shared__ Pieces<TileBuffers, threads, granule> pieces;
  __shared__ Pass pass;  // It has no tiles if the segment sits it out.
  Loads<threads> loads;
  const unsigned tiles = tiles_of_pass(lists, index);
  const Outputs outputs(keys_out, values_out, workspace.order);

  for_ticketed_tiles<Ticket::late>(CountedOnDevice{}, tiles, lists.counters->merge_tickets + index, [&](unsigned own) {
    // The first warp plans this tile, and the second prefetches a later one.
    if (const unsigned number = own + warp() * tiles_ahead; warp() < 2 && number < tiles) {
      const LongTile& tile = lists.long_tiles.entries[number];
      const Pass found = index < tile.passes ? pass_of(tile, number, index, lists, workspace) : Pass{};
      if (threadIdx.x == 0) pass = found;
      if (found.tiles > 0) warp() == 0 ? pieces.plan(found, tile.index) : pieces.prefetch(found, tile.index);
    }
    finish_copies_out();  // The previous tile has been on its way out until now.
    __syncthreads();
    if (pass.tiles == 0) return;

    const int place = pieces.merge(loads, pass, Less{{op, workspace.stash}});
    outputs.write_tile(pass.to, pieces.destination(), place, pieces.length());
  });
  finish_copies_out();
}

}  // namespace segment_sort
