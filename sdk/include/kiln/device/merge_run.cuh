// Where a tile of a pass lies, and the runs that it takes its records from. merge_pass.hpp explains the terms.
//
//              group                         first
//              v                             v
//   pass.from  |    way 0     |    way 1     |    way 2     |    way 3     |    the next group ...
//                                            <--- length --->
//   pass.to    |  tile 0   |  tile 1   |  tile 2   |  tile 3   |  tile 4   |
//              <-------- rank --------->
#pragma once

#include "kiln/device/grid.cuh"
#include "kiln/device/merge_pass.hpp"

namespace kiln::merging {

// Run number `way` of the group that `tile` belongs to. The picture shows way 2 for tile 2. Ways that the group does
// not have are empty.
struct Run {
  KILN_INLINE Run(const Pass& pass, unsigned tile, int way)
      : group(pass.first + Count(tile / pass.group_tiles) * pass.run_length * pass.ways),
        first(group + way * pass.run_length),
        length(way < pass.ways ? clamp<Count>(pass.end - first, 0, pass.run_length) : 0),
        rank(Count(tile % pass.group_tiles) * pass.tile_length),
        last_tile(tile + 1 == pass.tiles || (tile + 1) % pass.group_tiles == 0) {}

  Count group;
  Count first;
  Count length;
  Count rank;      // where in the group's output the tile is planned to start
  bool last_tile;  // whether the tile ends its group
};

}  // namespace kiln::merging
