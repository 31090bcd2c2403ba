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

// The pacing of `kernel` on the module's GPU, where each block loads a tile of `tile_bytes`.
inline Pacing pacing_for(const Module& module, const Kernel& kernel, Count tile_bytes) {
  // A prefetch has the time to finish if its tile's turn comes after this many blocks have started on each
  // multiprocessor. The best distance is the same on the H100 and the H200, whose bandwidths differ by 40%.
  constexpr double kBlocksAhead = 0.61;
  // Prefetched tiles share L2 with all that is being written. If they fill more of it, some are evicted unread.
  constexpr double kShareOfL2 = 0.125;
  // The share of the memory's peak bandwidth that a grid's first loads reach.
  constexpr double kShareOfPeak = 0.86;

  const kiln_device_info gpu = module.device();
  const auto bytes = static_cast<double>(std::max<Count>(tile_bytes, 1));
  const double tiles_ahead = std::min(kBlocksAhead * gpu.multiprocessors, kShareOfL2 * gpu.l2_bytes / bytes);
  const double seconds = gpu.memory_bytes_per_second > 0 ? bytes / (kShareOfPeak * gpu.memory_bytes_per_second) : 0;
  return {.tiles_ahead = std::max(static_cast<int>(tiles_ahead), 1),
          .resident_blocks = static_cast<unsigned>(kernel.resident_blocks()),
          .cycles_per_tile = static_cast<unsigned>(seconds * gpu.clock_hz)};
}

// kiln::RangeFold passes items of more than 32 bytes through a tile in shared memory. This is its usual size.
constexpr int kFoldTileBytes = 40 << 10;

// The rows that a warp of kiln::RangeFold reads at once. They make about 64 bytes for each lane, or with items of more
// than 32 bytes, `tile_bytes` for the block.
inline int fold_rows(const kiln_shape& items, int threads, int tile_bytes = kFoldTileBytes) {
  const Count pack_bytes = Count{items.pack} * items.item_size;
  if (items.item_size > 32) return static_cast<int>(std::max<Count>(tile_bytes / (threads * pack_bytes), 1));
  return pack_bytes <= 16 ? 4 : pack_bytes <= 64 ? 2 : 1;
}

// Whether `n`, which is a Size or a plain number, is only the bound of a count that lies on the device.
template <class Number>
bool lies_on_device(const Number& n) {
  if constexpr (requires { n.on_device(); }) return n.on_device();
  return false;
}

// The host side of kiln::for_ticketed_tiles(), where the Size `n` needs at most this many `tiles`. Each tile gets a
// block, unless `n` lies on the device. Then the grid is at most what the GPU holds at once.
struct TicketedGrid {
  template <class Size>
  TicketedGrid(Queue& queue, const Kernel& kernel, const Size& n, Count tiles) : blocks(tiles) {
    // Tiles are numbered in 32 bits, so more of them than a grid can have are left for the launch to refuse.
    if (!n.on_device() || tiles > INT32_MAX) return;
    blocks = std::clamp<Count>(tiles, 1, kernel.resident_blocks());  // Even a bound of 0 must be checked.
    if (blocks < tiles) tickets = queue.zeroed_scratch<unsigned>(1);
  }

  Count blocks;
  unsigned* tickets = nullptr;
};

// The host side of kiln::for_even_tiles(), for a kernel whose items do not depend on each other.
class EvenTiling {
 public:
  struct Launch {
    Count blocks;
    EvenPlan plan;
  };

  // `written` is the shape of the array that the kernel writes.
  EvenTiling(Count full_tile, const kiln_shape& written)
      : full_tile_(static_cast<int>(full_tile)), item_size_(written.contiguous != 0 ? written.item_size : 0) {}

  // Tiles have `full_tile` items, unless `n` is so small that one item a thread spreads it better. If the array that is
  // `written` is a pointer, they start at 32-byte sectors of it, so that no two blocks write parts of one sector.
  EvenTiles tiles(const Kernel& kernel, Count n, const void* written) const {
    return n <= small_count(kernel) ? EvenTiles{small_tile(kernel), 0} : full_tiles(written);
  }

  // The grid and the kernel's argument for the Size `n`.
  template <class Size>
  Launch launch(Queue& queue, const Kernel& kernel, const Size& n, const void* written) const {
    if (!n.on_device()) {
      const EvenTiles chosen = tiles(kernel, n, written);
      return {chosen.count(n), {.tiles = chosen}};
    }
    // The kernel chooses small tiles if there is a block for each. A skew may add one full tile.
    const Count small_tiles = std::min(divide_up(n, small_tile(kernel)), kernel.resident_blocks());
    const TicketedGrid grid(queue, kernel, n, std::max(small_tiles, divide_up(n, full_tile_) + 1));
    return {grid.blocks, {.small_tile = small_tile(kernel), .tiles = full_tiles(written), .tickets = grid.tickets}};
  }

 private:
  EvenTiles full_tiles(const void* written) const {
    constexpr int kSector = 32;
    for (int skew = 0; item_size_ > 0 && skew < std::min(kSector, full_tile_); ++skew) {
      if ((reinterpret_cast<Count>(written) - skew * item_size_) % kSector == 0) return {full_tile_, skew};
    }
    return {full_tile_, 0};
  }

  // At one item a thread, this many fill the GPU twice. Items of over 8 bytes move less well one by one, so fewer of
  // them count as small.
  Count small_count(const Kernel& kernel) const {
    return 2 * kernel.threads() * kernel.resident_blocks() * 8 / std::max<Count>(item_size_, 8);
  }
  int small_tile(const Kernel& kernel) const { return std::min(static_cast<int>(kernel.threads()), full_tile_); }

  int full_tile_;
  Count item_size_;  // 0 unless the array is a pointer
};

// The host side of kiln::OrderedTiles and kiln::LookBack: it cuts one call's items into tiles, as kiln::TileRule
// describes, and takes their scratch. If the count lies on the device, the kernel must use OrderedTiles.
class Tiling {
 public:
  // `n` is a Size or a plain number. A tile has an odd number of units of `unit` items, up to `most_units`, and passes
  // on a total of `total_size` bytes.
  template <class Number>
  Tiling(const Number& n, Count unit, int most_units, const Kernel& kernel, std::size_t total_size)
      : rule_{.unit = static_cast<int>(unit),
              .most_units = most_units,
              .quick_tiles =
                  static_cast<int>(std::clamp<Count>(quickly_zeroed_tiles(total_size), 1, kernel.resident_blocks())),
              .resident_blocks = static_cast<int>(kernel.resident_blocks())},
        total_size_(total_size),
        on_device_(lies_on_device(n)) {
    const TileRule::Choice choice = rule_.choose(n);
    runs = choice.tile_units;
    tiles = choice.tiles;
    most_tiles_ = choice.most_tiles;
  }

  bool on_device() const { return on_device_; }

  // The grid and the argument of a kernel that uses OrderedTiles. A count on the device needs a block to check it, even
  // if its bound is 0.
  Count blocks() const { return on_device_ ? std::clamp<Count>(most_tiles_, 1, rule_.resident_blocks) : tiles; }
  TilePlan plan() const { return {runs * rule_.unit, rule_}; }

  // It never shrinks as `n` grows, so what is allocated for the largest input serves the others.
  Count scratch_bytes() const { return most_tiles_ > 1 ? look_back_bytes(most_tiles_, total_size_) : 0; }

  // Takes that scratch, or `at_least` bytes, and zeroes what the kernel needs. It is null for a single tile.
  std::byte* look_back_scratch(Queue& queue, Count at_least = 0) const {
    std::byte* const memory = queue.scratch(std::max(scratch_bytes(), at_least));
    if ((on_device_ ? most_tiles_ : tiles) <= 1) return nullptr;
    // With a count on the device, OrderedTiles zeroes whatever more it turns out to need.
    queue.zero(memory, on_device_ ? std::min(scratch_bytes(), kQuicklyZeroed) : look_back_bytes(tiles, total_size_));
    return memory;
  }

  // For the count, or for its bound:
  int runs;  // the units in a tile
  Count tiles;

 private:
  TileRule rule_;
  std::size_t total_size_;
  bool on_device_;
  Count most_tiles_;
};

// Tiles for the kernels of kiln/device/compact.cuh, which hold keys, values and a Selection in shared memory.
class CompactTiles {
 public:
  // The threads of a block. Larger items need more registers, and so get fewer.
  static int threads(Count item_size) { return item_size <= 32 ? 384 : item_size <= 64 ? 256 : 128; }
  // The blocks on a multiprocessor. While one waits for its predecessors, the others load and store. Before sm_80 there
  // is shared memory for only two useful tiles.
  static int blocks(const Shapes& shapes) { return shapes.arch() >= 80 ? 3 : 2; }

  // A block has `bytes` of shared memory. `value_size` is 0 if the tile holds no values.
  CompactTiles(int bytes, std::uint32_t key_size, std::uint32_t value_size)
      : key_size_(key_size), value_size_(value_size) {
    constexpr int kPadding = 3 * 128;  // Each of the layout's three parts may be rounded up.
    const int room = bytes - CompactLayout(0, key_size_, 0).bytes - kPadding;
    const int bytes_for_32 = 32 * (key_size_ + value_size_) + selection_bytes(32);
    const int items = std::min(room * 32 / bytes_for_32, kMostSelected);
    // Tiles of 16 items stay aligned to 16 bytes, and those of 256 to whole cache lines. Large items get a finer unit,
    // or the rounding would waste much of the room.
    unit_ = items >= 1024 ? 256 : items >= 64 ? 16 : 1;
    most_units_ = odd_up_to(items / unit_);
  }

  // `n` is a Size or a plain number. There is always a tile, to write the count.
  template <class Number>
  Tiling tiling(const Number& n, const Kernel& kernel, std::size_t total_size = sizeof(Count)) const {
    Tiling tiling(n, unit_, most_units_, kernel, total_size);
    tiling.tiles = std::max<Count>(tiling.tiles, 1);
    return tiling;
  }

  // With a count on the device the kernel chooses the tile's size, so there is room for the largest.
  CompactLayout layout(const Tiling& tiling) const {
    return {(tiling.on_device() ? most_units_ : tiling.runs) * unit_, key_size_, value_size_};
  }

 private:
  int key_size_;
  int value_size_;
  int unit_;
  int most_units_;
};

}  // namespace kiln
