// Stream compaction: which items of a tile are kept, where each goes, and writing them there.
#pragma once

#include <cub/block/block_scan.cuh>

#include "kiln/device/tile.cuh"

namespace kiln {

// A bit for each item of a tile, and a count before each word of bits. It lives in selection_bytes() of shared memory.
// Output is driven from the other side: a thread looks up the kept items that belong at its place, so stores are
// coalesced and their cost follows what is kept.
template <int Threads>
class Selection {
 public:
  // For a tile of `count` items, which is at most kMostSelected.
  KILN_INLINE Selection(void* memory, int count)
      : count_(count),
        words_((count + 31) / 32),
        bits_(static_cast<unsigned*>(memory)),
        before_(reinterpret_cast<unsigned short*>(bits_ + words_)) {}

  // Keeps the items for which `keep(previous, item, first)` holds: `previous` is the item before it, from tile[-1] on,
  // and `first` says that it is tile[0]. The whole block calls it, and it ends with a barrier. `tile` is aligned for
  // packs of K.
  template <int K, class T, class Keep>
  KILN_INLINE void mark(const T* tile, Keep keep) {
    // Whole rows of 32 packs go without a branch. The first is left out, since its first item may have no neighbour.
    const int rows = count_ / (32 * K);
#pragma unroll sizeof(Pack<T, K>) <= 16 && K <= 4 ? 4 : sizeof(T) <= 64 ? 2 : 1
    for (int p = 32 + threadIdx.x; p < 32 * rows; p += Threads) {
      unsigned bits;
      if constexpr (K == 1) {
        bits = keep(load_item(tile, p - 1), load_item(tile, p), false);
      } else {
        Pack<T, K> pack;
        copy_words(&pack, reinterpret_cast<const Pack<T, K>*>(tile) + p);
        bits = keep(tile[p * K - 1], pack.items[0], false);
#pragma unroll
        for (int k = 1; k < K; ++k) bits |= keep(pack.items[k - 1], pack.items[k], false) << k;
      }
      store_bits<K>(p, bits);
    }
    const int skipped = max(rows - 1, 0) * K;
#pragma unroll 1
    for (int w = Threads / 32 - 1 - warp(); w < words_ - skipped; w += Threads / 32) {
      const int i = 32 * (w < K ? w : w + skipped) + lane();
      store_bits<1>(i, i < count_ && keep(load_item(tile, i - 1), load_item(tile, i), i == 0));
    }
    __syncthreads();
  }

  // Counts the kept items, for `size` at once and for the others after the next barrier. The whole block calls it.
  KILN_INLINE void count() {
    using Scan = cub::BlockScan<int, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    const int each = (words_ + Threads - 1) / Threads;
    const int first = threadIdx.x * each;
    const int last = min(first + each, words_);
    int kept = 0;
#pragma unroll 1
    for (int w = first; w < last; ++w) kept += __popc(bits_[w]);
    Scan(storage).ExclusiveSum(kept, kept, size_);
#pragma unroll 1
    for (int w = first; w < last; kept += __popc(bits_[w++])) before_[w] = kept;
  }

  KILN_INLINE int size() const { return size_; }

  // The bits of items i to i + 31. Those past the tile's end are garbage.
  KILN_INLINE unsigned bits_from(int i) const {
    return __funnelshift_r(bits_[i / 32], bits_[min(i / 32 + 1, words_ - 1)], i);
  }

  // The block calls `visit(i)` for each kept item, in no order.
  template <class Visit>
  KILN_INLINE void for_each(Visit visit) const {
#pragma unroll 1
    for (int w = threadIdx.x; w < words_; w += Threads) {
      for (unsigned bits = bits_[w]; bits != 0; bits &= bits - 1) visit(32 * w + __ffs(bits) - 1);
    }
  }

  // Moves the kept items to the front of `tile`, which is aligned to 16 bytes. The whole block calls it.
  template <class T>
  KILN_INLINE void compact(T* tile) const {
    constexpr int K = 16 % sizeof(T) == 0 ? 16 / sizeof(T) : 1;
    if (size_ == count_) return;
    if (K > 1 && dense()) return compact_in_rounds<K>(tile);
    compact_in_rounds<1>(tile);
  }

  // Writes `fetch(i)` for the kept items i to out[first], out[first + 1], ...
  template <class Out, class Fetch>
  KILN_INLINE void write(const Out& out, Count first, Fetch fetch) const {
    using Item = typename Out::Item;
    constexpr int K = 16 % sizeof(Item) == 0 ? 16 / sizeof(Item) : 1;
    // Where many are kept, a thread gathers a whole aligned word, and finds its items by walking the bits.
    int head = size_;
    int packs = 0;
    if (K > 1 && out.contiguous() && dense() && misalignment(out.address(first)) % sizeof(Item) == 0) {
      head = min((-misalignment(out.address(first)) & 15) / int(sizeof(Item)), size_);
      packs = (size_ - head) / K;
      in_batches<Threads, K <= 4 ? 2 : 1>(
          threadIdx.x, packs,
          [&](int p) {
            Pack<Item, K> pack;
            if (size_ == count_) {
#pragma unroll
              for (int k = 0; k < K; ++k) pack.items[k] = fetch(head + p * K + k);
              return pack;
            }
            Cursor cursor = find(head + p * K);
#pragma unroll
            for (int k = 0; k < K; ++k) pack.items[k] = fetch(next(cursor));
            return pack;
          },
          [&](int p, const auto& pack) {
            copy_words(reinterpret_cast<Pack<Item, K>*>(out.address(first + head)) + p, &pack);
          });
    }
    const auto place = [&](int j) { return j < head ? j : j + packs * K; };
    in_batches<Threads, sizeof(Item) <= 32 ? 2 : 1>(
        threadIdx.x, size_ - packs * K,
        [&](int j) {
          Cursor cursor = find(place(j));
          return fetch(next(cursor));
        },
        [&](int j, const Item& item) { out.store(first + place(j), item); });
  }

 private:
  struct Cursor {
    int word;
    unsigned bits;  // those of the word that are still to come
  };

  // Whether the next kept item is usually near enough to be found by walking the bits.
  KILN_INLINE bool dense() const { return size_ >= count_ / 16; }

  // Items only move down, so a round overwrites nothing that a later one reads.
  template <int K, class T>
  KILN_INLINE void compact_in_rounds(T* tile) const {
#pragma unroll 1
    for (int j = threadIdx.x * K; j - threadIdx.x * K < size_; j += Threads * K) {
      Pack<T, K> pack{};
      if (j < size_) {
        Cursor cursor = find(j);
#pragma unroll
        for (int k = 0; k < K; ++k) {
          if (j + k < size_) pack.items[k] = load_item(tile, next(cursor));
        }
      }
      __syncthreads();
      if (j < size_) BankOrder<Pack<T, K>>::store(reinterpret_cast<Pack<T, K>*>(tile + j), pack);
    }
  }

  // Lanes join their bits until they have a whole byte.
  template <int K>
  KILN_INLINE void store_bits(int p, unsigned bits) {
    if constexpr (K == 1) {
      bits = __ballot_sync(kAllLanes, bits);
      if (lane() == 0) bits_[p / 32] = bits;
    } else {
      constexpr int lanes = K < 8 ? 8 / K : 1;
#pragma unroll
      for (int d = 1; d < lanes; d *= 2) bits |= __shfl_down_sync(kAllLanes, bits, d) << d * K;
      if (p % lanes == 0) reinterpret_cast<Word<K * lanes / 8>*>(bits_)[p / lanes] = bits;
    }
  }

  // Stands at kept item number j.
  KILN_INLINE Cursor find(int j) const { return find(j, words_, count_ - size_, shared_address(bits_)); }

  // Out of line, which keeps links short.
  static __attribute__((noinline)) Cursor find(int j, int words, int dropped, unsigned memory) {
    const auto* all_bits = static_cast<const unsigned*>(__cvta_shared_to_generic(memory));
    const auto* before = reinterpret_cast<const unsigned short*>(all_bits + words);
    // At most 32 are kept in a word, and at most as many are dropped before it as in all.
    int word = j / 32;
    for (int range = min(words, (j + dropped) / 32 + 1) - word; range > 1;) {
      const int half = range / 2;
      if (before[word + half] <= j) word += half;
      range -= half;
    }
    const unsigned bits = all_bits[word];
    int rank = j - before[word];
    int position = 0;
#pragma unroll
    for (int width = 16; width > 0; width /= 2) {
      const int below = __popc(bits >> position & (1U << width) - 1);
      if (below <= rank) rank -= below, position += width;
    }
    return {word, bits >> position << position};
  }

  KILN_INLINE int next(Cursor& cursor) const {
    while (cursor.bits == 0) cursor.bits = bits_[++cursor.word];
    const int i = 32 * cursor.word + __ffs(cursor.bits) - 1;
    cursor.bits &= cursor.bits - 1;
    return i;
  }

  int count_;
  int words_;
  unsigned* bits_;
  unsigned short* before_;
  int size_ = 0;
};

}  // namespace kiln
