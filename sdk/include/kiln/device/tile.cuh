// Moves a tile of items between any iterator and shared memory, by the fastest means that the iterator allows:
//
//   - Items that lie side by side in memory are copied as bytes (see copy.cuh).
//   - Others go through registers, in packs where the iterator allows vectorised access, and else one at a time.
//
// The whole block calls these functions, unless their name says `warp`. They are fastest when the tile is misaligned by
// as much as the items are.
#pragma once

#include "kiln/device/banks.cuh"
#include "kiln/device/copy.cuh"
#include "kiln/device/pacing.cuh"
#include "kiln/device/room.hpp"

namespace kiln {

// How many loads of a T each thread keeps in flight. They take up to about 128 bytes of registers.
template <class T>
constexpr int kInFlight = sizeof(T) <= 8    ? 8
                          : sizeof(T) <= 32 ? 4
                          : sizeof(T) <= 64 ? 2
                                            : 1;

// Which of items [first, first + count) can move in packs between an iterator and `tile`. Whole warps construct it.
//
//   | `head` single items | `packs` whole packs | more single items |
//
// A pack must be aligned in the tile. If it is not aligned in the iterator too, it can still be read with
// Reach::around, as long as there is a pack's worth of single items on either side.
template <bool Reads>
struct PackedPart {
  template <class It>
  KILN_INLINE PackedPart(const It& items, Count first, const typename It::Item* tile, int count) {
    const auto aligned_in_tile = [&](int i) {
      return i < count && misalignment(tile + i) % alignof(typename It::Pack) == 0;
    };
    head = first_lane<It::pack>([&](int i) { return aligned_in_tile(i) && items.wide(first + i); });
    if (head < It::pack) {
      packs = (count - head) / It::pack;
    } else if constexpr (Reads && kNarrow<It>) {
      const int start = first_lane<It::pack>(aligned_in_tile);
      around = start < It::pack && items.template wide<Reach::around>(first + start);
      if (around) {
        head += start;  // It was It::pack, which is the margin before the first pack.
        packs = max((count - head) / It::pack - 1, 0);
      }
    }
    packed = packs * It::pack;
  }

  // The place in the tile of single item number i.
  KILN_INLINE int single(int i) const { return i < head ? i : i + packed; }

  int head;
  int packs = 0;
  int packed;           // the items in those packs
  bool around = false;  // whether they need Reach::around
};

// A group of threads loads items that do not lie side by side.
template <int Threads, class In>
KILN_INLINE void gather_tile(typename In::Item* tile, const In& in, Count first, int count) {
  using Pack = typename In::Pack;
  const PackedPart<true> part(in, first, tile, count);
  const int rank = threadIdx.x % Threads;
  const auto gather_packs = [&](auto load_at) {
    const auto load = [&](int p) { return load_at(first + part.head + p * In::pack); };
    const auto store = [&](int p, const Pack& pack) {
      BankOrder<Pack>::store(reinterpret_cast<Pack*>(tile + part.head) + p, pack);
    };
    // With this many packs in flight, a block loads a full tile in two or three rounds, and still has the registers.
    constexpr int kBlockBatch = 6;
    if constexpr (Threads > 32 && sizeof(Pack) == 16) {
      in_full_batches<Threads, kBlockBatch>(rank, part.packs, load, store);
    } else {
      in_batches<Threads, kInFlight<Pack>>(rank, part.packs, load, store);
    }
  };
  if (part.around) {
    gather_packs([&](Count i) { return in.template load_pack<Reach::around>(i); });
  } else {
    gather_packs([&](Count i) { return in.load_pack(i); });
  }
  in_batches<Threads, kInFlight<typename In::Item>>(
      rank, count - part.packed, [&](int i) { return in[first + part.single(i)]; },
      [&](int i, const auto& item) { tile[part.single(i)] = item; });
}

// How many items, from `first` on, come before the first one at which `in` allows vectorised access. It is 0 if none of
// the next K does. Whole warps call it.
template <int K, class In>
KILN_INLINE int items_before_pack(const In& in, Count first) {
  return first_lane<K>([&](int i) { return in.wide(first + i); }) % K;
}

// Starts to load items [first, first + count). They are in `tile` after loads.finish().
template <int Threads, class In>
KILN_INLINE void start_tile(Loads<Threads>& loads, typename In::Item* tile, const In& in, Count first, int count) {
  if (in.flat()) return loads.start(tile, in.address(first), count);
  gather_tile<Threads>(tile, in, first, count);
}

// The size of a buffer for warp_load_tile(). It has room for the items to be misaligned as they are in memory.
template <class In>
constexpr int warp_tile_bytes(int items) {
  return ((items + In::pack - 1) * sizeof(typename In::Item) + 16 + 127) / 128 * 128;
}

// One warp loads items [first, first + count) by itself, waits for them, and returns where they start. `buffer` is
// aligned to 16 bytes.
template <class In>
KILN_INLINE const typename In::Item* warp_load_tile(char* buffer, const In& in, Count first, int count) {
  using Item = typename In::Item;
  // The items of a strided view may lie side by side in long rows, and then each row is a copy of its own.
  const int in_row = in.contiguous() ? count : min(in.row(first), Count(count));
  const bool by_rows = in.contiguous() || in_row > 0;
  const int skew = by_rows ? misalignment(in.address(first)) : (first & (In::pack - 1)) * sizeof(Item);
  auto* const tile = reinterpret_cast<Item*>(buffer + skew);
  if (by_rows) {
#pragma unroll 1
    for (int done = in_row, piece; done < count; done += piece) {
      piece = min(in.row(first + done), Count(count - done));
      warp_start_items(tile + done, in.address(first + done), piece);
    }
    warp_copy(tile, in.address(first), in_row);
  } else {
    gather_tile<32>(tile, in, first, count);
  }
  __syncwarp();
  return tile;
}

// Writes tile[0, count) to items [first, first + count). It starts with a barrier. A kernel with a look-back passes
// kStorePieceBytes as `PieceBytes`. If `output` is too short, that is a fault, and none of the tile is written.
template <int Threads, int PieceBytes = kWholeTile, class Out>
KILN_INLINE void store_tile(const Out& output, Count first, const typename Out::Item* tile, int count) {
  using Pack = typename Out::Pack;
  const auto& out = with_room(output, first + count);
  if (out.flat()) return copy_out<Threads, PieceBytes>(out.address(first), tile, count);
  __syncthreads();
  const PackedPart<false> part(out, first, tile, count);
#pragma unroll 1
  for (int p = threadIdx.x; p < part.packs; p += Threads) {
    Pack pack;
    BankOrder<Pack>::load(pack, reinterpret_cast<const Pack*>(tile + part.head) + p);
    out.store_pack(first + part.head + p * Out::pack, pack);
  }
#pragma unroll unroll_if_small(sizeof(typename Out::Item), 2)
  for (int i = threadIdx.x; i < count - part.packed; i += Threads)
    out.store(first + part.single(i), tile[part.single(i)]);
}

}  // namespace kiln
