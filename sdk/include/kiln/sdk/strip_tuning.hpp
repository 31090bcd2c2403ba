// The tiles of a scan in which each thread owns a strip of the tile: some items in a row.
#pragma once

#include "kiln/sdk/tuning.hpp"

namespace kiln {

// A tile fills a block's share of shared memory. Each thread's strip of it is an odd number of packs, which avoids bank
// conflicts.
struct StripTuning {
  // Tiles pass on totals of `total_size` bytes. The kernel keeps `extra_bits` in shared memory for each item of a tile.
  StripTuning(const Shapes& shapes, const kiln_shape& items, Count total_size, int extra_bits = 0)
      : item_size(items.item_size), pack(items.pack) {
    // Larger items get fewer threads, which leaves each more registers. The look-back shuffles one total for each
    // thread, which is costly for such items. So staging them pays only if each thread's strip has several packs.
    const bool small_items = item_size <= 32;
    threads = small_items ? 256 : 128;
    const int fewest_packs = small_items ? 1 : 3;
    // Blocks share a multiprocessor so that while one waits for its predecessors, the others load and store. Before
    // sm_80 there is shared memory for only two useful tiles.
    blocks = shapes.arch() >= 80 && item_size <= 64 ? 3 : 2;

    // The look-back keeps a total in shared memory for each of up to 8 warps, and for each of its tree's 7 levels.
    constexpr Count kTotalsBesideTile = 16;
    const Count room = shared_per_block(shapes, blocks) - kTotalsBesideTile * total_size;
    const auto packs_that_fit = [&] { return odd_up_to(8 * room / (threads * pack * (8 * item_size + extra_bits))); };
    while (pack > 1 && packs_that_fit() < fewest_packs) pack /= 2;

    constexpr Count kLargestInRegisters = 256;
    constexpr int kUnstagedPacks = 3;  // the longest strip, where threads read straight from the input
    staged = item_size <= kLargestInRegisters && packs_that_fit() >= fewest_packs;
    most_packs = staged ? packs_that_fit() : kUnstagedPacks;
    // One more pack leaves room for the tile to be misaligned as the input is.
    tile_bytes = staged ? static_cast<int>((most_packs * threads + 1) * pack * item_size) : 0;
  }

  // Defines the kernel's constants `threads`, `blocks`, `pack` and `staged`.
  void describe_strips(Recipe& recipe) const {
    recipe.constant("threads", threads);
    recipe.constant("blocks", blocks);
    recipe.constant("pack", pack);
    recipe.constant("staged", staged ? 1 : 0);
  }

  Count item_size;
  Count pack;  // the items that a thread reads from the tile at once
  int threads;
  int blocks;      // on a multiprocessor
  bool staged;     // whether a tile lies in shared memory
  int most_packs;  // for each thread
  int tile_bytes;  // of shared memory, without the extra bits
};

}  // namespace kiln
