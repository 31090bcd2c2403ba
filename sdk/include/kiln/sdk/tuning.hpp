// The host's half of the shared device code: how large tiles are, and what scratch they need.
#pragma once

#include "kiln/device/layout.hpp"
#include "kiln/sdk/queue.hpp"

namespace kiln {

constexpr Count divide_up(Count a, Count b) { return (a + b - 1) / b; }

// The largest odd number that is at most `limit`, or 0. Threads that each own an odd number of 16-byte words meet no
// bank conflicts in shared memory.
constexpr int odd_up_to(Count limit) { return static_cast<int>(limit < 1 ? 0 : (limit - 1) | 1); }

// Bytes of shared memory for each of `blocks` blocks on one multiprocessor, leaving 2 KiB for their static variables
// and the system's own.
inline int shared_per_block(const Shapes& shapes, int blocks) { return shapes.shared_limit() / blocks - 2048; }

// How many packs in a row each lane takes in kiln::fold_range: a 32-byte sector, and at least two items.
inline int packs_per_lane(const kiln_shape& items) {
  const Count pack_bytes = Count{items.pack} * items.item_size;
  return pack_bytes < 32 || items.pack == 1 || pack_bytes > 128 ? 2 : 1;
}

// Cuts `n` items into tiles of `unit * runs` items. It takes the shortest odd `runs` that still lets the GPU hold all
// tiles at once, and a single tile if one will do, which needs no look-back.
struct Tiling {
  Tiling(Count n, Count unit, int most_runs, Count resident_blocks) {
    const Count units = divide_up(n, unit);
    runs = static_cast<int>(
        std::min<Count>((units <= most_runs ? units : divide_up(units, resident_blocks)) | 1, most_runs));
    tiles = divide_up(units, runs);
    most_tiles = tiles <= 1 ? tiles : std::max(tiles, std::min(units, resident_blocks));
  }

  int runs;
  Count tiles;
  Count most_tiles;  // for this `n` or any smaller one, so that scratch never grows as `n` shrinks
};

// The scratch of a kiln::LookBack whose totals have `total_size` bytes.
inline std::uint64_t* look_back_scratch(Queue& queue, const Tiling& tiling, std::size_t total_size) {
  if (tiling.tiles <= 1) return nullptr;
  auto* memory = queue.scratch<std::uint64_t>(look_back_words(tiling.most_tiles, total_size));
  queue.zero(memory, look_back_words(tiling.tiles, total_size));
  return memory;
}

}  // namespace kiln
