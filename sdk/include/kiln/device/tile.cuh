// Moves a tile of items between an iterator and shared memory, with the widest accesses that the iterator allows.
// The whole block calls these. `tile` is aligned to 16 bytes, and `first` is a multiple of 16 for full speed.
#pragma once

#include "kiln/device/warp.cuh"

namespace kiln {

// Copies a word from global to shared memory. It has arrived after finish_copies().
template <class W>
KILN_INLINE void start_copy(W* to, const W* from) {
#if __CUDA_ARCH__ >= 800
  const unsigned address = __cvta_generic_to_shared(to);
  if constexpr (sizeof(W) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
    return;
  } else if constexpr (sizeof(W) >= 4) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from), "n"(sizeof(W)) : "memory");
    return;
  }
#endif
  *to = *from;
}

// Waits for this thread's copies.
KILN_INLINE void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Calls `move(to_word, from_word)` across `count` items: on 16-byte words where both ends allow, and then on the items'
// own.
template <int Threads, class T, class Move>
KILN_INLINE void for_words(T* to, const T* from, int count, int rank, Move move) {
  using W = Word<widest(alignof(T))>;
  const bool aligned = (reinterpret_cast<unsigned long>(to) | reinterpret_cast<unsigned long>(from)) % 16 == 0;
  const int wide = aligned ? count * unsigned(sizeof(T)) / 16 : 0;
#pragma unroll 4
  for (int w = rank; w < wide; w += Threads)
    move(reinterpret_cast<Word16*>(to) + w, reinterpret_cast<const Word16*>(from) + w);
  if constexpr (sizeof(W) < 16) {
#pragma unroll 4
    for (int w = wide * (16 / sizeof(W)) + rank; w < count * int(sizeof(T) / sizeof(W)); w += Threads) {
      move(reinterpret_cast<W*>(to) + w, reinterpret_cast<const W*>(from) + w);
    }
  }
}

// Calls `store(i, load(i))` for i = rank, rank + Threads, ... below `end`, with `Batch` loads in flight.
template <int Threads, int Batch, class Load, class Store>
KILN_INLINE void in_batches(int i, int end, Load load, Store store) {
  if constexpr (Batch > 1) {
#pragma unroll 1
    for (; i + (Batch - 1) * Threads < end; i += Batch * Threads) {
      decltype(load(i)) held[Batch];
#pragma unroll
      for (int b = 0; b < Batch; ++b) held[b] = load(i + b * Threads);
#pragma unroll
      for (int b = 0; b < Batch; ++b) store(i + b * Threads, held[b]);
    }
  }
#pragma unroll 1
  for (; i < end; i += Threads) store(i, load(i));
}

// How many loads of T a thread keeps in flight.
template <class T>
constexpr int kInFlight = sizeof(T) <= 8    ? 8
                          : sizeof(T) <= 32 ? 4
                          : sizeof(T) <= 64 ? 2
                                            : 1;

// Starts loading items [first, first + count). `Threads` threads share the work, and `rank` is this one's place among
// them.
template <int Threads, class In>
KILN_INLINE void start_tile_load(typename In::Item* tile, const In& in, Count first, int count,
                                 int rank = threadIdx.x) {
  using Pack = typename In::Pack;
  if (in.contiguous()) {
    for_words<Threads>(tile, in.address(first), count, rank, [](auto* to, const auto* from) { start_copy(to, from); });
    return;
  }
  const int packs = in.wide(first) ? count / In::pack : 0;
  in_batches<Threads, kInFlight<Pack>>(
      rank, packs, [&](int p) { return in.load_pack(first + p * In::pack); },
      [&](int p, const Pack& pack) { copy_words(reinterpret_cast<Pack*>(tile) + p, &pack); });
  in_batches<Threads, kInFlight<typename In::Item>>(
      packs * In::pack + rank, count, [&](int i) { return in[first + i]; },
      [&](int i, const auto& item) { tile[i] = item; });
}

// Ends with a barrier.
template <int Threads, class In>
KILN_INLINE void load_tile(typename In::Item* tile, const In& in, Count first, int count) {
  start_tile_load<Threads>(tile, in, first, count);
  finish_copies();
  __syncthreads();
}

// Writes tile[0, count) to items [first, first + count). The caller puts a barrier before it.
template <int Threads, class Out>
KILN_INLINE void store_tile(const Out& out, Count first, const typename Out::Item* tile, int count) {
  using Pack = typename Out::Pack;
  if (out.contiguous()) {
    for_words<Threads>(out.address(first), tile, count, threadIdx.x, [](auto* to, const auto* from) { *to = *from; });
    return;
  }
  const bool wide = reinterpret_cast<unsigned long>(tile) % alignof(Pack) == 0 && out.wide(first);
  const int packs = wide ? count / Out::pack : 0;
#pragma unroll 1
  for (int p = threadIdx.x; p < packs; p += Threads) {
    Pack pack;
    copy_words(&pack, reinterpret_cast<const Pack*>(tile) + p);
    out.store_pack(first + p * Out::pack, pack);
  }
#pragma unroll unroll_if_small(sizeof(typename Out::Item), 2)
  for (int i = packs * Out::pack + threadIdx.x; i < count; i += Threads) out.store(first + i, tile[i]);
}

// Calls `visit(item)` on `count` neighbouring items in shared memory, in order, reading them a pack at a time. With a
// pointer that is not const, it writes them back. `run` is aligned for a Pack.
template <int K, class T, class Visit>
KILN_INLINE void for_run(T* run, int count, Visit visit) {
  using Item = typename cuda::std::remove_const<T>::type;
  using Packed = Pack<Item, K>;
  const int packs = K > 1 ? count / K : 0;
#pragma unroll 1
  for (int p = 0; p < packs; ++p) {
    Packed pack;
    copy_words(&pack, (const Packed*)run + p);
#pragma unroll
    for (int k = 0; k < K; ++k) visit(pack.items[k]);
    if constexpr (same<T, Item>) copy_words((Packed*)run + p, &pack);
  }
#pragma unroll 1
  for (int i = packs * K; i < count; ++i) visit(run[i]);
}

}  // namespace kiln
