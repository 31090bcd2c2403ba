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

// Wide items pass through a tile in shared memory. This is its usual size.
constexpr int kFoldTileBytes = 40 << 10;

// The rows that a warp of kiln::RangeFold reads at once: about 64 bytes for each lane, or of wide items, `tile_bytes`
// for the block.
inline int fold_rows(const kiln_shape& items, int threads, int tile_bytes = kFoldTileBytes) {
  const Count pack_bytes = Count{items.pack} * items.item_size;
  if (items.item_size > 32) return static_cast<int>(std::max<Count>(tile_bytes / (threads * pack_bytes), 1));
  return pack_bytes <= 16 ? 4 : pack_bytes <= 64 ? 2 : 1;
}

// Tiles for a kernel whose items do not depend on each other. They have `full_tile` items, unless `n` is so small that
// one item a thread spreads it better. They start at whole sectors of the array that is `written`, if that is a
// pointer.
class EvenTiling {
 public:
  EvenTiling(Count full_tile, const kiln_shape& written)
      : full_tile_(static_cast<int>(full_tile)), item_size_(written.contiguous != 0 ? written.item_size : 0) {}

  EvenTiles tiles(const Kernel& kernel, Count n, const void* written) const {
    constexpr int kSector = 32;
    if (n <= 2 * kernel.threads() * kernel.resident_blocks())
      return {std::min(static_cast<int>(kernel.threads()), full_tile_), 0};
    for (int skew = 0; item_size_ > 0 && skew < std::min(kSector, full_tile_); ++skew) {
      if ((reinterpret_cast<Count>(written) - skew * item_size_) % kSector == 0) return {full_tile_, skew};
    }
    return {full_tile_, 0};
  }

 private:
  int full_tile_;
  Count item_size_;
};

// Cuts `n` items into tiles of `unit * runs` items, for a kiln::LookBack whose totals have `total_size` bytes. `runs`
// is odd and at most `most_runs`. It is the least that gives a single tile, which needs no look-back; or else scratch
// that is quickly zeroed; or else tiles that the GPU holds all at once.
class Tiling {
 public:
  Tiling(Count n, Count unit, int most_runs, const Kernel& kernel, std::size_t total_size) : total_size_(total_size) {
    const Count units = divide_up(n, unit);
    constexpr Count kMostAlone = 24 << 10;  // More narrow items than this keep one block busy for too long.
    if (units <= most_runs && n <= kMostAlone) {
      runs = static_cast<int>(units | 1), tiles = std::min<Count>(units, 1);
      return;
    }
    const Count quick = std::clamp<Count>(quickly_zeroed_tiles(total_size), 1, kernel.resident_blocks());
    const Count wanted = units <= most_runs * quick ? quick : kernel.resident_blocks();
    runs = static_cast<int>(std::min<Count>(divide_up(units, wanted) | 1, most_runs));
    tiles = divide_up(units, runs);
    // Scratch never shrinks as `n` grows, so what is allocated for the largest input serves the others.
    bytes_ = look_back_bytes(std::max(tiles, std::min(units, wanted)), total_size);
  }

  // Null for a single tile.
  std::byte* look_back_scratch(Queue& queue, Count at_least = 0) const {
    std::byte* const memory = queue.scratch(std::max(bytes_, at_least));
    if (tiles <= 1) return nullptr;
    queue.zero(memory, look_back_bytes(tiles, total_size_));
    return memory;
  }
  Count scratch_bytes() const { return bytes_; }

  int runs;
  Count tiles;

 private:
  std::size_t total_size_;
  Count bytes_ = 0;
};

// Tiles for the kernels of kiln/device/compact.cuh, which hold keys, and values of `value_size` bytes, in `bytes` of
// shared memory.
class CompactTiles {
 public:
  // Wide items need more registers.
  static int threads(Count item_size) { return item_size <= 32 ? 384 : item_size <= 64 ? 256 : 128; }
  // On a multiprocessor.
  static int blocks(const Shapes& shapes) { return shapes.arch() >= 80 ? 3 : 2; }

  CompactTiles(int bytes, std::uint32_t key_size, std::uint32_t value_size)
      : key_size_(key_size), value_size_(value_size) {
    const int fixed = CompactLayout(0, key_size_, 0).bytes + 3 * 128;
    const int items =
        std::min((bytes - fixed) * 32 / (32 * (key_size_ + value_size_) + selection_bytes(32)), kMostSelected);
    unit_ = items >= 1024 ? 256 : items >= 64 ? 16 : 1;
    most_units_ = odd_up_to(items / unit_);
  }

  // There is always a tile, to write the count.
  Tiling tiling(Count n, const Kernel& kernel, std::size_t total_size = sizeof(Count)) const {
    return {std::max<Count>(n, 1), unit_, most_units_, kernel, total_size};
  }
  CompactLayout layout(const Tiling& tiling) const { return {tiling.runs * unit_, key_size_, value_size_}; }

 private:
  int key_size_;
  int value_size_;
  int unit_;
  int most_units_;
};

}  // namespace kiln
