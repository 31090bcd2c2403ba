// The second kernel of a pass. A block merges the pieces of a tile, and stores the result.
#pragma once

#include "device_count.cuh"
#include "kiln/device/merge_pieces.cuh"
#include "records.cuh"

namespace sorting {

extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    merge_runs(arg::keys_out keys_out, arg::n n, arg::op op, arg::values_out values_out, Stash stash, WholePass given,
               PlannedPass* planned, int tiles_ahead) {
  __shared__ Pieces<Buffers, threads, granule> pieces;
  Loads<threads> loads;
  const WholePass& pass = current_pass(n, given, planned);
  if (!n.on_device()) follow_previous_kernel();

  for_ticketed_tiles<Ticket::late>(n, pass.tiles, &planned->tickets, [&](unsigned tile) {
    if (warp() == 0) pieces.plan(pass, tile);
    if (warp() == 1) pieces.prefetch(pass, tile + tiles_ahead);
    // With a count on the device, the block's previous tile has been on its way out until now.
    if (n.on_device()) finish_copies_out();
    __syncthreads();  // The other warps need warp 0's plan.

    const int place = pieces.merge(loads, pass, Less{op, stash});
    store_records(pass.to, keys_out, values_out, pieces.destination(), place, pieces.length());
  });
  finish_copies_out();
}

}  // namespace sorting
