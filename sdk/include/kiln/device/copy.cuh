// Copies between global and shared memory, at any alignment.
//
// From sm_90 these are bulk copies (TMA). Beyond saving instructions, that keeps the load-store unit free: when it is
// backed up with one block's tile, every shuffle and shared-memory access of the other blocks waits behind it.
#pragma once

#include <cuda/std/type_traits>

#include "kiln/device/grid.cuh"
#include "kiln/jit/memory.hpp"

namespace kiln {

KILN_INLINE int misalignment(const void* address) { return reinterpret_cast<unsigned long>(address) % 16; }

// Whether packs that are not aligned are worth cutting from the words around them, which takes more code.
template <class It>
constexpr bool kNarrow = It::pack >= 4 && sizeof(typename It::Item) <= 16;

// Calls `store(i, load(i))` for i, i + Threads, ... below `end`, with `Batch` loads in flight.
template <int Threads, int Batch, class Index, class Load, class Store>
KILN_INLINE void in_batches(cuda::std::type_identity_t<Index> i, Index end, Load load, Store store) {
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

// The same, where the last batch is filled up by loading again, which spares it waiting for each load in turn.
template <int Threads, int Batch, class Load, class Store>
KILN_INLINE void in_full_batches(int i, int end, Load load, Store store) {
#pragma unroll 1
  for (; i < end; i += Batch * Threads) {
    decltype(load(i)) held[Batch];
#pragma unroll
    for (int b = 0; b < Batch; ++b) held[b] = load(i + b * Threads < end ? i + b * Threads : i);
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      if (i + b * Threads < end) store(i + b * Threads, held[b]);
    }
  }
}

// One copy of this serves a whole kernel, which keeps links short.
inline __attribute__((noinline)) void copy_shifted(Word16* to, const char* from, int words, int rank, int threads) {
  constexpr int kBatch = 3;
#pragma unroll 1
  for (int first = rank; first < words; first += kBatch * threads) {
    Word16 held[kBatch];
#pragma unroll
    for (int b = 0; b < kBatch; ++b) load_shifted(held[b], from + 16 * min(first + b * threads, words - 1));
#pragma unroll
    for (int b = 0; b < kBatch; ++b) {
      if (first + b * threads < words) to[first + b * threads] = held[b];
    }
  }
}

// A group of `Threads` threads copies `count` items, touching no other byte. The part where both ends are aligned to 16
// bytes is left to `bulk(to, from, words, rank)`.
template <int Threads, class T, class Bulk>
KILN_INLINE void copy_items(T* to_items, const T* from_items, int count, Bulk bulk) {
  using W = Word<widest(alignof(T))>;
  auto* to = reinterpret_cast<char*>(to_items);
  auto* from = reinterpret_cast<const char*>(from_items);
  const int rank = threadIdx.x % Threads;
  const int bytes = count * sizeof(T);
  // Shifted words reach up to 15 bytes to each side, so they keep a word away from the ends.
  const int shift = alignof(T) >= 16 ? 0 : (misalignment(from) - misalignment(to)) & 15;
  const int margin = shift != 0 ? 16 : 0;
  const int head = min(margin + (-misalignment(to) & 15), bytes);
  const int words = max(bytes - head - margin, 0) / 16;
  auto* to_words = reinterpret_cast<Word16*>(to + head);
  if (shift == 0) {
    if (words > 0) bulk(to_words, reinterpret_cast<const Word16*>(from + head), words, rank);
  } else {
    copy_shifted(to_words, from + head, words, rank, Threads);
  }
#pragma unroll 1
  for (int edge = rank * sizeof(W); edge < bytes - 16 * words; edge += Threads * sizeof(W)) {
    const int at = edge < head ? edge : edge + 16 * words;
    *reinterpret_cast<W*>(to + at) = *reinterpret_cast<const W*>(from + at);
  }
}

KILN_INLINE unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// A group of threads starts to copy words into shared memory by itself. Each thread's have arrived after
// finish_words().
template <int Threads>
KILN_INLINE void start_words(Word16* to, const Word16* from, int words, int rank) {
#if __CUDA_ARCH__ >= 800
#pragma unroll 2
  for (int w = rank; w < words; w += Threads) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to + w)), "l"(from + w) : "memory");
  }
#else
  in_batches<Threads, 4>(
      rank, words, [&](int w) { return from[w]; }, [&](int w, const Word16& word) { to[w] = word; });
#endif
}

KILN_INLINE void finish_words() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// A warp starts to copy items, however either end is aligned. Each lane's have arrived after finish_words().
template <class T>
KILN_INLINE void warp_start_items(T* shared, const T* global, int count) {
#if __CUDA_ARCH__ >= 800
  if (alignof(T) >= 4 && misalignment(shared) != misalignment(global)) {
    const auto* const from = reinterpret_cast<const unsigned*>(global);
    const unsigned to = shared_address(shared);
#pragma unroll 2
    for (int w = lane(); w < count * int(sizeof(T) / 4); w += 32) {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to + 4 * w), "l"(from + w) : "memory");
    }
    return;
  }
#endif
  copy_items<32>(shared, global, count, [](auto... copy) { start_words<32>(copy...); });
}

// A warp copies items into shared memory that is misaligned as they are, and each lane waits for its part. To save
// instructions it may also copy the bytes before them in their first aligned word.
template <class T>
KILN_INLINE void warp_copy(T* shared, const T* global, int count) {
#if __CUDA_ARCH__ >= 800
  const int skew = misalignment(global);
  const int bytes = skew + count * sizeof(T);
  char* const to = reinterpret_cast<char*>(shared) - skew;
  const char* const from = reinterpret_cast<const char*>(global) - skew;
  const int whole = bytes & ~15;
  const unsigned base = shared_address(to);
#pragma unroll 1
  for (int at = 16 * lane(); at < whole; at += 16 * 32) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(base + at), "l"(from + at) : "memory");
  }
  if (whole + lane() < bytes) to[whole + lane()] = from[whole + lane()];
  finish_words();
#else
  warp_start_items(shared, global, count);
#endif
}

// A block's copies into shared memory. A kernel makes at most one of these, and the whole block calls its functions.
template <int Threads>
class Loads {
 public:
  KILN_INLINE Loads() {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == 0) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier()) : "memory");
    __syncthreads();
#endif
  }

  // With a `Group` of 32, each warp starts a copy of its own. That needs a barrier before it and one after it.
  template <int Group = Threads, class T>
  KILN_INLINE void start(T* shared, const T* global, int count) {
    copy_items<Group>(shared, global, count, [](Word16* to, const Word16* from, int words, int rank) {
#if __CUDA_ARCH__ >= 900
      if (rank == 0) start_bulk(to, from, words);
#else
      start_words<Group>(to, from, words, rank);
#endif
    });
  }

  // Waits for all that was started. It ends with a barrier.
  KILN_INLINE void finish() {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == 0) {
      asm volatile(
          "{ .reg .pred done; mbarrier.arrive.shared::cta.b64 _, [%0];"
          "  again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }" ::"r"(barrier()),
          "r"(phase_)
          : "memory");
    }
    phase_ ^= 1;
#else
    finish_words();
#endif
    __syncthreads();
  }

 private:
  static KILN_INLINE unsigned barrier() {
    __shared__ unsigned long long state;
    return shared_address(&state);
  }

  // The destination is `shared::cta`. With `shared::cluster`, sm_120 makes each copy a slow call into the driver.
  static KILN_INLINE void start_bulk(Word16* to, const Word16* from, int words) {
    asm volatile(
        "fence.proxy.async.shared::cta; mbarrier.expect_tx.shared::cta.b64 [%3], %2;"
        "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(shared_address(to)),
        "l"(from), "r"(16 * words), "r"(barrier())
        : "memory");
  }

  unsigned phase_ = 0;
};

// A multiprocessor does its bulk copies in order, so one block's large store holds up the loads of the others. Where a
// late load makes later tiles wait, as in a look-back, a tile is stored in pieces of this size, with two in flight.
// Smaller pieces leave memory idle between them.
constexpr int kStorePieceBytes = 12 << 10;
constexpr int kWholeTile = 0;

// One thread stores words by bulk copies of at most `PieceBytes` each. It returns when shared memory has been read.
template <int PieceBytes>
KILN_INLINE void store_bulk(Word16* to, const Word16* from, int words) {
  const auto start = [&](int count) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(to),
                 "r"(shared_address(from)), "r"(16 * count)
                 : "memory");
  };
  if constexpr (PieceBytes != kWholeTile) {
    constexpr int kPiece = PieceBytes / 16;
#pragma unroll 1
    for (; words > kPiece; words -= kPiece, to += kPiece, from += kPiece) {
      start(kPiece);
      asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
    }
  }
  start(words);
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// The block copies items out of shared memory. It starts with a barrier, and they may be changed after the next one.
template <int Threads, int PieceBytes = kWholeTile, class T>
KILN_INLINE void copy_out(T* global, const T* shared, int count) {
#if __CUDA_ARCH__ >= 900
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  __syncthreads();
  copy_items<Threads>(global, shared, count, [](Word16* to, const Word16* from, int words, int rank) {
#if __CUDA_ARCH__ >= 900
    if (rank == 0) store_bulk<PieceBytes>(to, from, words);
#else
#pragma unroll 4
    for (int w = rank; w < words; w += Threads) to[w] = from[w];
#endif
  });
}

// Pass it the address of addressable items only: nvJitLink 13.0 crashes on a prefetch of a constant null.
KILN_INLINE void prefetch_sector(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

}  // namespace kiln
