// Moves a tile of items between an iterator and shared memory, with the widest accesses that the iterator allows. The
// whole block calls these. They are fastest when the tile is misaligned as the items are.
#pragma once

#include "kiln/device/banks.cuh"
#include "kiln/device/copy.cuh"

namespace kiln {

// How many loads of T a thread keeps in flight.
template <class T>
constexpr int kInFlight = sizeof(T) <= 8    ? 8
                          : sizeof(T) <= 32 ? 4
                          : sizeof(T) <= 64 ? 2
                                            : 1;

// Of items [first, first + count), `packs` whole packs can move between an iterator and `tile`, after `head` single
// items.
template <bool Reads>
struct PackedPart {
  template <class It>
  KILN_INLINE PackedPart(const It& items, Count first, const typename It::Item* tile, int count) {
    const auto fits = [&](int i) { return i < count && misalignment(tile + i) % alignof(typename It::Pack) == 0; };
    head = first_lane<It::pack>([&](int i) { return fits(i) && items.wide(first + i); });
    if (head < It::pack) {
      packs = (count - head) / It::pack;
    } else if constexpr (Reads && kNarrow<It>) {
      const int start = first_lane<It::pack>(fits);
      around = start < It::pack && items.template wide<Reach::around>(first + start);
      if (around) head += start, packs = max((count - head) / It::pack - 1, 0);
    }
    packed = packs * It::pack;
  }

  // The place of single item number i.
  KILN_INLINE int single(int i) const { return i < head ? i : i + packed; }

  int head;
  int packs = 0;
  int packed;           // items
  bool around = false;  // the packs' reach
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
    // A block has the registers to load a full tile in a few rounds.
    if constexpr (Threads > 32 && sizeof(Pack) == 16) {
      in_full_batches<Threads, 6>(rank, part.packs, load, store);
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

// The number of items, from `first` on, that come before a pack of K that can be moved whole. It is 0 if none does.
template <int K, class In>
KILN_INLINE int items_before_pack(const In& in, Count first) {
  return first_lane<K>([&](int i) { return in.wide(first + i); }) % K;
}

// Items [first, first + count) are in `tile` after loads.finish().
template <int Threads, class In>
KILN_INLINE void start_tile(Loads<Threads>& loads, typename In::Item* tile, const In& in, Count first, int count) {
  if (in.flat()) return loads.start(tile, in.address(first), count);
  gather_tile<Threads>(tile, in, first, count);
}

// The buffer for a warp's tile has room for the items to lie as they do in memory.
template <class In>
constexpr int warp_tile_bytes(int items) {
  return ((items + In::pack - 1) * sizeof(typename In::Item) + 16 + 127) / 128 * 128;
}

// One warp loads items [first, first + count) by itself, waits for them, and returns where they start. `buffer` is
// aligned to 16 bytes.
template <class In>
KILN_INLINE const typename In::Item* warp_load_tile(char* buffer, const In& in, Count first, int count) {
  using Item = typename In::Item;
  const bool by_rows = in.row(first) > 0;
  const int skew = by_rows ? misalignment(in.address(first)) : (first & (In::pack - 1)) * sizeof(Item);
  auto* const tile = reinterpret_cast<Item*>(buffer + skew);
  if (in.contiguous()) {
    warp_copy(tile, in.address(first), count);
  } else if (by_rows) {
#pragma unroll 1
    for (int done = 0, piece; done < count; done += piece) {
      piece = min(in.row(first + done), Count(count - done));
      copy_items<32>(tile + done, in.address(first + done), piece, [](auto... copy) { start_words<32>(copy...); });
    }
    finish_words();
  } else {
    gather_tile<32>(tile, in, first, count);
  }
  __syncwarp();
  return tile;
}

// Starts bringing those of items [first, first + count) that come before `end` into L2.
template <class In>
KILN_INLINE void prefetch(const In& in, Count first, int count, Count end) {
  if (threadIdx.x == 0 && first < end) in.prefetch(first, min(first + count, end));
}

// How far ahead of its own a block prefetches a tile. Its load then takes a short and even time, so others wait less
// for its total. Much further ahead, and the data is evicted from L2 before its turn.
constexpr int kTilesAhead = 80;

template <class In>
KILN_INLINE void prefetch_ahead(const In& in, Count first, int tile_items, Count end) {
  prefetch(in, first + Count(kTilesAhead) * tile_items, tile_items, end);
}

// The blocks that start a grid would all get their tiles at one time, and then all leave memory idle. So if more are to
// follow, each of them first waits as long as memory takes for the tiles before its own. The whole block calls it.
template <int BlocksPerMultiprocessor>
KILN_INLINE void stagger(Count tile) {
  constexpr unsigned kBytesPerCycle = 11;  // for each multiprocessor
  unsigned multiprocessors, tile_bytes;
  asm("mov.u32 %0, %%nsmid; mov.u32 %1, %%dynamic_smem_size;" : "=r"(multiprocessors), "=r"(tile_bytes));
  const unsigned resident = BlocksPerMultiprocessor * multiprocessors;
  if (gridDim.x <= resident || tile >= resident) return;
  const unsigned start = clock();
  while (threadIdx.x == 0 &&
         unsigned(clock()) - start < unsigned(tile) * tile_bytes / (kBytesPerCycle * multiprocessors)) {
  }
  __syncthreads();
}

// Writes tile[0, count) to items [first, first + count). It starts with a barrier.
template <int Threads, class Out>
KILN_INLINE void store_tile(const Out& out, Count first, const typename Out::Item* tile, int count) {
  using Pack = typename Out::Pack;
  if (out.flat()) return copy_out<Threads>(out.address(first), tile, count);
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

// Calls `visit(item)` on the items of `packs` packs of K in shared memory, in order. With a pointer that is not const,
// it writes them back.
template <int K, class T, class Visit>
KILN_INLINE void for_packs(T* run, int packs, Visit visit) {
  using Item = cuda::std::remove_const_t<T>;
  using Packed = Pack<Item, K>;
#pragma unroll 1
  for (int p = 0; p < packs; ++p) {
    Packed pack;
    BankOrder<Packed>::load(pack, (const Packed*)run + p);
#pragma unroll
    for (int k = 0; k < K; ++k) visit(pack.items[k]);
    if constexpr (same<T, Item>) BankOrder<Packed>::store((Packed*)run + p, pack);
  }
}

// The same for any `count` of items, of which the first `head` come before a pack.
template <int K, class T, class Visit>
KILN_INLINE void for_run(T* run, int count, Visit visit, int head = 0) {
  if constexpr (K == 1 && kWholeWords<T>) return for_packs<1>(run, count, visit);
  int i = 0;
#pragma unroll 1
  for (int end = K > 1 ? min(head, count) : count;; end = count) {
#pragma unroll 1
    for (; i < end; ++i) visit(run[i]);
    if (K == 1 || i == count) return;
    const int packs = (count - i) / K;
    for_packs<K>(run + i, packs, visit);
    i += packs * K;
  }
}

}  // namespace kiln
