// How the kernels learn their work when the count lies on the device.
//
// The host then knows only a bound. It launches as many passes as any count up to the bound could need, and the work
// that it gives them as arguments is ignored. Instead, each block of sort_tiles works out the schedule of the real
// count, and one of them writes the passes to scratch. A pass that is not needed has no tiles, so its blocks leave at
// once.
//
// Where the count lies is known at compile time, so none of this is in the code for a count on the host.
#pragma once

#include "kiln/device/grid.cuh"
#include "schedule.hpp"

namespace sorting {

using namespace kiln;

// Schedules the sort of `n` records, and returns the work of sort_tiles. All of that kernel's threads call it.
KILN_INLINE TileSort schedule_on_device(Count n, Gpu gpu, const Workspace& workspace) {
  constexpr TileShape kShape{.threads = constant::threads,
                             .blocks = constant::blocks,
                             .capacity = constant::capacity,
                             .granule = constant::granule,
                             .most_per_thread = constant::most_per_thread,
                             .most_ways = constant::most_ways};
  const Schedule schedule(kShape, gpu, n);
  // The last block has the fewest tiles to sort. Each of its first threads plans one pass.
  if (blockIdx.x == gridDim.x - 1) {
    KILN_CHECK(schedule.passes() <= workspace.room.passes, "merge_sort launched too few passes for its count");
    const int index = threadIdx.x;
    if (index < workspace.room.passes) {
      const WholePass pass = index < schedule.passes() ? schedule.pass(index, workspace) : WholePass{};
      KILN_CHECK(Count(pass.tiles) * pass.lanes <= workspace.room.cuts, "merge_sort has too little room for its cuts");
      workspace.passes[index] = {.pass = pass};
    }
  }
  return schedule.tile_sort(workspace);
}

// The kernels of the passes are dependent launches. Each calls this once, before it reads what an earlier one wrote.
KILN_INLINE void follow_previous_kernel() {
  wait_for_previous_kernel();
  admit_next_kernel();
}

// The pass that a kernel works on. The whole block calls it. With a count on the host it is the one `given`, and the
// caller follows the previous kernel later, when it has done what it can without it. With a count on the device
// sort_tiles has `planned` it, so this follows the previous kernel first. Even a pass that is not needed must wait,
// because the next kernel waits only for this one.
KILN_INLINE const WholePass& current_pass(const arg::n& n, const WholePass& given, const PlannedPass* planned) {
  if (!n.on_device()) return given;
  follow_previous_kernel();
  __shared__ WholePass pass;  // In registers, it would crowd out the values that a tile works with.
  if (threadIdx.x == 0) pass = planned->pass;
  __syncthreads();
  return pass;
}

}  // namespace sorting
