// Layouts of scratch, which host code sizes and kernels use.
#pragma once

namespace kiln {

// The driver clears up to this many bytes in about 1 us, and any more in about 4.
constexpr long long kQuicklyZeroed = 4096;

// One of kiln::Mailboxes. Each 16 bytes carry 12 of the value.
constexpr long long mailbox_bytes(unsigned long value_size) {
  return static_cast<long long>(value_size + 11) / 12 * 16;
}

// A kiln::LookBack has a ticket counter on a cache line of its own, and then a mailbox for each tile, for each full
// group of 32 tiles, for each full group of those, and so on. Many tiles each get whole lines, so that posts do not
// queue.
constexpr int kTicketBytes = 128;
constexpr long long quickly_zeroed_tiles(unsigned long total_size) {
  return (kQuicklyZeroed - kTicketBytes) / mailbox_bytes(total_size) * 31 / 32;
}
constexpr long long look_back_stride(long long tiles, unsigned long total_size) {
  return tiles <= quickly_zeroed_tiles(total_size) ? mailbox_bytes(total_size)
                                                   : (mailbox_bytes(total_size) + 127) / 128 * 128;
}
constexpr long long look_back_bytes(long long tiles, unsigned long total_size) {
  return kTicketBytes + (tiles + tiles / 31) * look_back_stride(tiles, total_size);
}

// Tiles of `items` each, but that the first is `skew` short, so that the others start where an array is aligned.
struct EvenTiles {
  constexpr long long count(long long n) const { return n == 0 ? 0 : (n + skew + items - 1) / items; }
  constexpr long long start(long long tile) const { return tile == 0 ? 0 : tile * items - skew; }
  constexpr int length(long long tile, long long n) const {
    return static_cast<int>((start(tile + 1) < n ? start(tile + 1) : n) - start(tile));
  }

  int items;
  int skew;
};

// How a kernel keeps the memory of one particular GPU busy. kiln::pacing_for() works it out, and the functions of
// kiln/device/pacing.cuh follow it. It is a kernel argument, so one build serves every card of an architecture.
struct Pacing {
  int tiles_ahead;           // A block prefetches the tile that is this many after its own.
  unsigned resident_blocks;  // This many blocks start together, and are staggered.
  unsigned cycles_per_tile;  // Memory takes this many clock cycles to deliver one tile.
};

// The shared memory of a kiln::Selection, and the most items that it can have.
constexpr int selection_bytes(int items) { return (items + 31) / 32 * 6; }
constexpr int kMostSelected = 65536 - 256;

// Where the parts of a compacting kernel's tile lie in dynamic shared memory. One key has room before the first.
struct CompactLayout {
  constexpr CompactLayout(int tile_items, int key_size, int value_size)
      : items(tile_items),
        keys(aligned(key_size)),
        values(keys + aligned(items * key_size)),
        selection(values + aligned(items * value_size)),
        bytes(selection + selection_bytes(items)) {}

  static constexpr int aligned(int bytes) { return (bytes + 127) / 128 * 128; }

  int items;
  int keys;
  int values;
  int selection;
  int bytes;
};

}  // namespace kiln
