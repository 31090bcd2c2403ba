// Moves a tile of items between an iterator and shared memory, with the widest accesses that the iterator allows. The
// whole block calls these. They are fastest when the tile is aligned to 16 bytes and `first` is a multiple of 16.
#pragma once

#include "kiln/device/copy.cuh"
#include "kiln/device/warp.cuh"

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
  KILN_INLINE PackedPart(const It& items, Count first, const typename It::Item* tile, int count)
      : head(-first & (It::pack - 1)) {
    const bool fits = head < count && misalignment(tile + head) % alignof(typename It::Pack) == 0;
    if (fits && items.wide(first + head)) {
      packs = (count - head) / It::pack;
    } else if constexpr (Reads && kNarrow<It>) {
      around = fits && items.template wide<Reach::around>(first + head);
      if (around) head += It::pack, packs = max((count - head) / It::pack - 1, 0);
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
  const auto gather_packs = [&](auto load) {
    in_batches<Threads, kInFlight<Pack>>(
        threadIdx.x % Threads, part.packs, [&](int p) { return load(first + part.head + p * In::pack); },
        [&](int p, const Pack& pack) { copy_words(reinterpret_cast<Pack*>(tile + part.head) + p, &pack); });
  };
  if (part.around) {
    gather_packs([&](Count i) { return in.template load_pack<Reach::around>(i); });
  } else {
    gather_packs([&](Count i) { return in.load_pack(i); });
  }
  in_batches<Threads, kInFlight<typename In::Item>>(
      threadIdx.x % Threads, count - part.packed, [&](int i) { return in[first + part.single(i)]; },
      [&](int i, const auto& item) { tile[part.single(i)] = item; });
}

// Items [first, first + count) are in `tile` after loads.finish().
template <int Threads, class In>
KILN_INLINE void start_tile(Loads<Threads>& loads, typename In::Item* tile, const In& in, Count first, int count) {
  if (in.flat()) return loads.start(tile, in.address(first), count);
  gather_tile<Threads>(tile, in, first, count);
}

// One warp loads items [first, first + count) by itself, waits for them, and returns where they start. `buffer` is
// aligned to 16 bytes and has room for two packs and 32 bytes more, so that the items can lie as they do in memory.
template <class In>
KILN_INLINE const typename In::Item* warp_load_tile(char* buffer, const In& in, Count first, int count) {
  using Item = typename In::Item;
  const int skew = in.contiguous() ? misalignment(in.address(first)) : (first & (In::pack - 1)) * sizeof(Item);
  auto* const tile = reinterpret_cast<Item*>(buffer + skew);
  if (in.contiguous()) {
    warp_copy(tile, in.address(first), count);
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
constexpr int kTilesAhead = 64;

template <class In>
KILN_INLINE void prefetch_ahead(const In& in, Count first, int tile_items, Count end) {
  prefetch(in, first + Count(kTilesAhead) * tile_items, tile_items, end);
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
    copy_words(&pack, reinterpret_cast<const Pack*>(tile + part.head) + p);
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
    copy_words(&pack, (const Packed*)run + p);
#pragma unroll
    for (int k = 0; k < K; ++k) visit(pack.items[k]);
    if constexpr (same<T, Item>) copy_words((Packed*)run + p, &pack);
  }
}

// The same for any `count` of items, which start at a pack.
template <int K, class T, class Visit>
KILN_INLINE void for_run(T* run, int count, Visit visit) {
  const int packs = K > 1 ? count / K : 0;
  for_packs<K>(run, packs, visit);
#pragma unroll 1
  for (int i = packs * K; i < count; ++i) visit(run[i]);
}

}  // namespace kiln
