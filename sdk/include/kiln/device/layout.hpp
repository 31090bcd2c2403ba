// What a plugin's host code and its kernels must agree on: how items are cut into tiles, and how scratch and shared
// memory are laid out. Both sides compile this file, so it includes nothing.
#pragma once

namespace kiln {

// The driver zeroes up to this many bytes in about 1 us, and any more in about 4.
constexpr long long kQuicklyZeroed = 4096;

// The size of one of kiln::Mailboxes. Each 16 bytes carry 12 of the value.
constexpr long long mailbox_bytes(unsigned long value_size) {
  return static_cast<long long>(value_size + 11) / 12 * 16;
}

// The scratch of a kiln::LookBack starts with a cache line of counters. Then come the mailboxes of its tree:
//
//   | counters | one for each tile | one for each full group of 32 tiles | one for each full group of those | ...
constexpr int kTicketBytes = 128;

// The most tiles whose scratch is quickly zeroed.
constexpr long long quickly_zeroed_tiles(unsigned long total_size) {
  return (kQuicklyZeroed - kTicketBytes) / mailbox_bytes(total_size) * 31 / 32;
}
// The distance between mailboxes. With more tiles than that, each gets whole cache lines, so that posts do not queue.
constexpr long long look_back_stride(long long tiles, unsigned long total_size) {
  return tiles <= quickly_zeroed_tiles(total_size) ? mailbox_bytes(total_size)
                                                   : (mailbox_bytes(total_size) + 127) / 128 * 128;
}
constexpr long long look_back_bytes(long long tiles, unsigned long total_size) {
  return kTicketBytes + (tiles + tiles / 31) * look_back_stride(tiles, total_size);
}

// How a kernel with a look-back cuts its items into tiles. A tile has an odd number of units, such as a pack for each
// thread, because threads that each own an odd number of words meet no bank conflicts. Small tiles spread the work over
// more of the GPU, so the number is the least that reaches the first of these goals that can be reached:
//
//   1. a single tile, which needs no look-back;
//   2. so few tiles that their scratch is quickly zeroed;
//   3. so few that the GPU holds them all at once.
//
// The host applies the rule to a count that it knows, and the kernel to one that lies on the device.
struct TileRule {
  struct Choice {
    int tile_units;
    long long tiles;
    long long most_tiles;  // for this count or any smaller one
  };

  constexpr Choice choose(long long n) const {
    constexpr long long kMostAlone = 24 << 10;  // More small items than this keep one block busy for too long.
    const long long units = (n + unit - 1) / unit;
    if (units <= most_units && n <= kMostAlone) return {static_cast<int>(units | 1), least(units, 1), least(units, 1)};
    const long long goal = units <= static_cast<long long>(most_units) * quick_tiles ? quick_tiles : resident_blocks;
    const long long tile_units = least((units + goal - 1) / goal | 1, most_units);
    const long long tiles = (units + tile_units - 1) / tile_units;
    // A smaller count may have smaller tiles, and so more of them, but then no more than the goal.
    return {static_cast<int>(tile_units), tiles, tiles > goal ? tiles : least(units, goal)};
  }

  static constexpr long long least(long long a, long long b) { return a < b ? a : b; }

  int unit;             // in items
  int most_units;       // that fit in a tile; it is odd
  int quick_tiles;      // the second goal
  int resident_blocks;  // the third
};

// What Tiling::plan() tells kiln::OrderedTiles.
struct TilePlan {
  int items;      // in a tile, if the host knows the count
  TileRule rule;  // if it does not
};

// Tiles that do not depend on each other. Each has `items` items, but the first is `skew` items short, so that the
// others start where an array is aligned.
struct EvenTiles {
  constexpr long long count(long long n) const { return n == 0 ? 0 : (n + skew + items - 1) / items; }
  constexpr long long start(long long tile) const { return tile == 0 ? 0 : tile * items - skew; }
  constexpr int length(long long tile, long long n) const {
    return static_cast<int>((start(tile + 1) < n ? start(tile + 1) : n) - start(tile));
  }

  int items;
  int skew;
};

// What EvenTiling::launch() tells kiln::for_even_tiles().
struct EvenPlan {
  // A count on the device gets tiles of this many items, if the grid has a block for each.
  int small_tile = 0;
  EvenTiles tiles;  // for any other count
  unsigned* tickets = nullptr;
};

// How a kernel keeps the memory of one particular GPU busy. kiln::pacing_for() works it out, and the functions of
// kiln/device/pacing.cuh follow it. It is a kernel argument, so one build serves every card of an architecture.
struct Pacing {
  int tiles_ahead;           // A block prefetches the tile that is this many after its own.
  unsigned resident_blocks;  // This many blocks start together, and are staggered.
  unsigned cycles_per_tile;  // Memory takes this many clock cycles to deliver one tile.
};

// The shared memory of a kiln::Selection: for each 32 items, 4 bytes of bits and a count of 2 bytes. That count limits
// the items.
constexpr int selection_bytes(int items) { return (items + 31) / 32 * 6; }
constexpr int kMostSelected = 65536 - 256;

// Where the parts of a compacting kernel's tile lie in dynamic shared memory. Each starts at a multiple of 128 bytes.
//
//   | room for the key before the tile | keys | values | selection |
struct CompactLayout {
  constexpr CompactLayout(int tile_items, int key_size, int value_size)
      : items(tile_items),
        keys(aligned(key_size)),
        values(keys + aligned(items * key_size)),
        selection(values + aligned(items * value_size)),
        bytes(selection + selection_bytes(items)) {}

  static constexpr int aligned(int bytes) { return (bytes + 127) / 128 * 128; }

  int items;  // that there is room for
  int keys;   // This and the next two are offsets in bytes.
  int values;
  int selection;
  int bytes;
};

}  // namespace kiln
