// The first kernel of a pass. It finds each tile's cut, with a team of lanes for each tile, and writes it to pass.cuts.
//
// It also checks that no cut crosses the next one, since tiles would then overlap. For that, a block's last team finds
// the cut that the next block's first team writes:
//
//   tile      0  1  2  3  4  5  6
//   block 0   x  x  x (x)
//   block 1            x  x  x (x)
#pragma once

#include "device_count.cuh"
#include "kiln/device/find_cut.cuh"
#include "records.cuh"

namespace sorting {

// The searches wait on global memory, so they gain from many warps. Large keys need more registers instead.
constexpr int kCutBlocksPerMultiprocessor = sizeof(Key) <= 8 ? 3 : 2;

extern "C" __global__ void __launch_bounds__(kCutThreads, kCutBlocksPerMultiprocessor)
    cut_runs(arg::n n, arg::op op, Stash stash, WholePass given, const PlannedPass* planned) {
  __shared__ Count splitters[kCutThreads];
  const WholePass& pass = current_pass(n, given, planned);
  for_own_tiles(n, pass.cut_blocks, [&](unsigned block) {
    const Team team(pass.lanes);
    const int team_index = threadIdx.x / pass.lanes;
    const unsigned tile = block * (pass.teams - 1) + team_index;
    // A team with no tile takes the first one, whose cut needs no search.
    const Run run(pass, tile < pass.tiles ? tile : 0, team.way());
    if (!n.on_device()) follow_previous_kernel();

    if (team_index < pass.teams) {
      splitters[threadIdx.x] = find_cut(global_column<Key>(pass.from.keys), run, pass.tolerance, team, Less{op, stash});
    }
    __syncthreads();  // Each team compares its cut with the next team's.
    if (team_index >= pass.teams - 1 || tile >= pass.tiles) return;
    pass.cuts[Count(tile) * pass.lanes + team.way()] = splitters[threadIdx.x];
    if (!run.last_tile && splitters[threadIdx.x] > splitters[threadIdx.x + pass.lanes]) *pass.crossed = 1;
  });
}

}  // namespace sorting
