// The tiles of the kernels that scan segments of neighbouring items. strips.cuh explains those.
#pragma once

#include <kiln/sdk.hpp>
#include <kiln/sdk/strip_tuning.hpp>

#include "layout.hpp"

namespace segment_scan {

using namespace kiln;

constexpr Count round_up(Count number, Count unit) { return divide_up(number, unit) * unit; }

// A smaller tile takes a block no less time.
constexpr Count kLeastTileBytes = 8 << 10;

// Shared memory holds the tile, and then two bitmaps with a bit for each of its items.
struct RowTuning : StripTuning {
  static constexpr int kBitmaps = 2;

  RowTuning(const Shapes& shapes, const kiln_shape& items)
      : StripTuning(shapes, items, carry_size_for(items), kBitmaps),
        carry_size(carry_size_for(items)),
        // A thread reads two neighbouring words at once, so one more follows the last.
        bitmap_words(static_cast<int>(most_packs * pack * threads / 32 + 1)),
        bitmaps_offset(static_cast<int>(round_up(tile_bytes, 16))) {}

  // The kernel's Carry is an item and a flag of 4 bytes, each padded to the struct's alignment.
  static Count carry_size_for(const kiln_shape& items) {
    const Count alignment = std::max<Count>(items.item_alignment, 4);
    return round_up(items.item_size, alignment) + alignment;
  }

  void describe(Recipe& recipe) const {
    describe_strips(recipe);
    recipe.constant("carry_size", carry_size);
    recipe.constant("bitmap_words", bitmap_words);
    recipe.constant("bitmaps_offset", bitmaps_offset);
  }

  int shared_bytes() const { return bitmaps_offset + kBitmaps * 4 * bitmap_words; }

  // `n` is a Size or a plain number.
  template <class Number>
  Tiling tiling(const Number& n, const Kernel& kernel) const {
    return {n, threads * pack, most_packs, kernel, static_cast<std::size_t>(carry_size)};
  }

  // Tiles that each hold `segments` whole segments.
  struct WholeTiles {
    Count segments;
    TilePlan plan;
  };

  Count capacity() const { return threads * pack * most_packs; }

  // For some `segments` whose `length` is from 1 to capacity(). Tiles are as small as they can be if the GPU is to hold
  // them all at once.
  WholeTiles whole_tiles(Count segments, Count length, const Kernel& kernel) const {
    const Count wanted =
        std::max(divide_up(segments, kernel.resident_blocks()), divide_up(kLeastTileBytes, length * item_size));
    const Count in_tile = std::min({wanted, capacity() / length, segments});
    const Count packs = divide_up(in_tile * length, threads * pack) | 1;
    return {in_tile, {.items = static_cast<int>(threads * pack * packs), .rule = {}}};
  }

  Count carry_size;
  int bitmap_words;
  int bitmaps_offset;  // in bytes
};

}  // namespace segment_scan
