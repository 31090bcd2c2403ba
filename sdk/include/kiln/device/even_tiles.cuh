// The frame of a kernel whose tiles do not depend on each other, such as a map. Its host side is kiln::EvenTiling.
#pragma once

#include "kiln/device/grid.cuh"
#include "kiln/device/layout.hpp"

namespace kiln {

// Items [first, first + count), of which there is at least one.
struct EvenTile {
  Count first;
  int count;
  Count n;  // the items of the whole call
};

// Calls `body(tile)` for each EvenTile that falls to this block, with a barrier between any two. The whole block calls
// it. `size` is the kernel's argument for a Size that is OnDevice, and `plan` comes from EvenTiling::launch().
//
// If the count lies on the device, a block may get several tiles. So a body that makes a Loads must release it.
template <class Size, class Body>
KILN_INLINE void for_even_tiles(const Size& size, const EvenPlan& plan, Body body) {
  const Count n = size;
  EvenTiles tiles = plan.tiles;
  if (size.on_device() && n <= Count(gridDim.x) * plan.small_tile) tiles = {plan.small_tile, 0};
  for_ticketed_tiles<Ticket::early>(size, tiles.count(n), plan.tickets, [&](unsigned tile) {
    body(EvenTile{tiles.start(tile), tiles.length(tile, n), n});
  });
}

}  // namespace kiln
