// The third step of a level: a block moves the records of one tile to the segment's children.
//
// 1. It loads the tile, and the table that gives each record its digit.
// 2. It splits the tile by digit in shared memory.
// 3. A thread for each digit finds where the tile's records of that digit go, by a decoupled look-back.
// 4. It writes the records. Neighbours in the split tile mostly go to neighbouring places, so the stores are coalesced.
#pragma once

#include "children.cuh"
#include "digit_look_back.cuh"

namespace radix {

constexpr int kSplitThreads = constant::split_threads;
constexpr int kTileCapacity = kSplitThreads * constant::split_rows;
using SplitTile = Tile<kSplitThreads, larger(kTileCapacity, 8 * kSplitThreads), kTileCapacity>;

// The whole block makes one for a level, and calls split_all().
class Splitter {
  // The last warp fetches the next task while the others write.
  static constexpr int kWriters = kSplitThreads - 32;

 public:
  KILN_INLINE Splitter(const LevelContext& context, const Operands& operands, Loads<kSplitThreads>& loads)
      : context_(context), operands_(operands), loads_(loads) {}

  // Splits tiles until the level has none left, and returns how many. `await_input()` runs before the first is read.
  template <class Await>
  KILN_INLINE unsigned split_all(int tiles_ahead, Await await_input) {
    __shared__ Task tasks[2];  // the current one and the next
    if (threadIdx.x >= kWriters) fetch(tasks[0]);
    await_input();
#pragma unroll 1
    for (unsigned done = 0;; ++done) {
      __syncthreads();
      if (tasks[done % 2].ticket >= tasks[done % 2].tiles) return done;
      split_tile(tasks[done % 2], tasks[1 - done % 2], tiles_ahead);
    }
  }

 private:
  // It lies in shared memory, which spares the registers that a tile needs.
  struct Task {
    Split split;
    unsigned ticket;
    unsigned tiles;  // of the level
    bool only_split;
  };

  // The records of one tile.
  struct Span {
    KILN_INLINE Span(const Split& split, unsigned ticket, int tile_records)
        : tile(ticket - split.first_tile),
          first(split.first + Count(tile) * tile_records),
          count(items_before(split.first + split.count, first, tile_records)) {}

    unsigned tile;  // in its segment
    Count first;
    int count;
  };

  KILN_INLINE const Split& split_of(unsigned ticket) const {
    return context_.segments()[global<unsigned>(context_.workspace.tile_owners)[ticket]].split;
  }

  // One warp takes a ticket. Tiles thus start in order, so a tile never waits for one that no block has.
  KILN_INLINE void fetch(Task& task) const {
    Level& level = context_.counters();
    const unsigned tiles = level.tiles.count;
    const Split* split = level.only_split;
    unsigned ticket = 0;
    if (lane() == 0) {
      task.ticket = ticket = atomicAdd(&level.tiles.taken, 1);
      task.tiles = tiles;
      task.only_split = split != nullptr;
    }
    ticket = from_lane(ticket, 0);
    if (ticket >= tiles || lane() >= sizeof(Split) / sizeof(Wide)) return;
    if (split == nullptr) split = &split_of(ticket);
    reinterpret_cast<Wide*>(&task.split)[lane()] = global<Wide>(split)[lane()];
  }

  KILN_INLINE void prefetch(const Task& task, int tiles_ahead) const {
    const unsigned ticket = task.ticket + tiles_ahead;
    if (ticket >= task.tiles) return;
    const Split& split = task.only_split ? task.split : split_of(ticket);
    const Span span(split, ticket, context_.grain.tile);
    prefetch_records(operands_, split.from, span.first, span.count);
  }

  KILN_INLINE void split_tile(const Task& task, Task& next, int tiles_ahead) {
    __shared__ Count offsets[kMostDigits];  // from a position in the split tile to one in the array
    const Split& split = task.split;
    const Span span(split, task.ticket, context_.grain.tile);

    auto* const table = dynamic_shared<unsigned char>(SplitTile::kBytes);
    const SplitTile tile(loads_, operands_, split.from, span.first, span.count);
    if (split.table != nullptr && loaded_table_ != split.first_tile) {
      loads_.start(reinterpret_cast<Word16*>(table), global<Word16>(split.table), table_bytes(split.cells) / 16);
      loaded_table_ = split.first_tile;
    }
    if (threadIdx.x == kWriters) prefetch(task, tiles_ahead);
    loads_.finish();

    TileSplit<kSplitThreads, constant::split_rows> splitting(tile.order(), span.count);
    const auto with_digit_of = [&](auto use) {
      if (split.table != nullptr) {
        use([&, cell_of = Binner(split.cells)](const Key& key) { return table[cell_of(operands_.rank(key))]; });
      } else {
        use([&, cell_of = Binner(split.cells, split.mask)](const Key& key) { return cell_of(operands_.rank(key)); });
      }
    };
    const auto find_digits = [&] {
      with_digit_of([&](auto digit_of) { splitting.set_digits([&](int i) { return digit_of(tile.keys()[i]); }); });
    };
    const auto look_back = [&] {
      return DigitLookBack(split, span.tile, span.first + span.count == split.first + split.count, context_.level);
    };
    const bool stable = arg::values_in::present || !operands_.order.tells_keys_apart() || split.stable;
    constexpr bool kKeysAreWords = sizeof(Key) == 4 && alignof(Key) == 4;
    const bool moves_keys = kKeysAreWords && !stable;
    DigitSpan own{};
    Count position = 0;
    const auto announce = [&](DigitSpan counted) {
      own = counted;
      if (threadIdx.x >= split.digits) return;
      if (stable) {
        look_back().announce(own.count);
      } else {
        position = look_back().reserve(own.count);
      }
    };
    const auto find_offsets = [&] {
      if (threadIdx.x >= split.digits) return;
      if (stable) position = look_back().wait(own.count);
      offsets[threadIdx.x] = position - own.first;
    };
    splitting.split(find_digits, announce, find_offsets, reinterpret_cast<const unsigned*>(tile.keys()), moves_keys);

    if (threadIdx.x >= kWriters) return fetch(next);
    if (moves_keys) {
      return with_digit_of([&](auto digit_of) {
        tile.store_keys<kWriters>(split.to, [&](int i, const Key& key) { return offsets[digit_of(key)] + i; });
      });
    }
    // Overlapping the warps' windows pays where a record takes two stores.
    constexpr int kGranule = kValueMovesWithKey ? 8 : 1;
    tile.store<kWriters, kGranule>(split.to, 0,
                                   [&](int i, unsigned word) { return offsets[splitting.digit_in(word)] + i; });
  }

  const LevelContext& context_;
  const Operands& operands_;
  Loads<kSplitThreads>& loads_;
  unsigned loaded_table_ = ~0U;  // It is named by its segment's first tile.
};

}  // namespace radix
