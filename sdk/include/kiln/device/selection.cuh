// Stream compaction within one tile: which of its items are kept, and where each goes. A block takes three steps.
//
//   1. mark()                 tests each item, and sets a bit for each one that is kept.
//   2. count()                counts the bits.
//   3. compact() or write()   moves the kept items together, in order.
//
// The last step gathers, where the usual compaction scatters: a thread takes a place in the output, and looks up the
// item that belongs there (see kept_bits.cuh). So stores are coalesced, and the cost follows how many items are kept.
//
// CUB's compaction scatters, after a cub::BlockScan of a flag for each item. On an H100, gathering keeps a quarter of
// a large input 1.15 to 2.4 times as fast. docs/performance.md has the cases.
#pragma once

#include "kiln/device/kept_bits.cuh"
#include "kiln/device/tile.cuh"

namespace kiln {

// `Threads` is the block's size, which is a multiple of 32.
template <int Threads>
class Selection {
 public:
  // For a tile of `count` items, which is at most kMostSelected. `memory` is selection_bytes(count) of shared memory.
  KILN_INLINE Selection(void* memory, int count) : bits_(memory, count) {}

  // Keeps the items for which `keep(previous, item, first)` holds: `previous` is the item before it, from tile[-1] on,
  // and `first` says that it is tile[0]. The whole block calls it, and it ends with a barrier. `tile` is aligned for
  // packs of K.
  template <int K, class T, class Keep>
  KILN_INLINE void mark(const T* tile, Keep keep) {
    // A row is a pack for each lane of a warp. Only the first row and the unfinished last one have items that need a
    // test of their place, so the rows between them go without.
    //
    //   | row 0 | row 1 | ... | row (rows - 1) | unfinished |
    //     edge   <--------- inner rows ------->  edge
    const int rows = bits_.items() / (32 * K);
    mark_inner_rows<K>(tile, rows, keep);
    mark_edges<K>(tile, rows, keep);
    __syncthreads();
  }

  // Counts the kept items. The whole block calls it. size() is then ready at once, and compact() and write() after the
  // next barrier.
  KILN_INLINE void count() { bits_.template build_index<Threads>(); }

  // The number of kept items.
  KILN_INLINE int size() const { return bits_.kept(); }

  // The bits of items i to i + 31. Those past the tile's end are garbage.
  KILN_INLINE unsigned bits_from(int i) const { return bits_.bits_from(i); }

  // The place in the tile of kept item number j. It is ready when compact() is.
  KILN_INLINE int place_of(int j) const {
    auto cursor = bits_.find(j);
    return bits_.next(cursor);
  }

  // Writes place_of(first + j) to places[j], for each j below `room` that has a kept item. The whole block calls it.
  KILN_INLINE void list(int first, unsigned short* places, unsigned room) const {
    bits_.template list<Threads>(first, places, room);
  }

  // The block calls `visit(i)` for each kept item, in no order.
  template <class Visit>
  KILN_INLINE void for_each(Visit visit) const {
#pragma unroll 1
    for (int w = threadIdx.x; w < bits_.words(); w += Threads) {
      for (unsigned bits = bits_.word(w); bits != 0; bits &= bits - 1) visit(32 * w + __ffs(bits) - 1);
    }
  }

  // Moves the kept items to the front of `tile`, which is aligned to 16 bytes. The whole block calls it.
  template <class T>
  KILN_INLINE void compact(T* tile) const {
    if (keeps_all()) return;
    if (kInWord<T> > 1 && dense()) return compact_in_rounds<kInWord<T>>(tile);
    compact_in_rounds<1>(tile);
  }

  // Writes `fetch(i)` for the kept items i to output[first], output[first + 1], ... The whole block calls it.
  template <class Out, class Fetch>
  KILN_INLINE void write(const Out& output, Count first, Fetch fetch) const {
    using Item = typename Out::Item;
    constexpr int K = kInWord<Item>;
    const auto& out = with_room(output, first + size());

    // Where it can, it stores whole aligned words of K items, which follow `head` single items.
    int head = size();
    int packs = 0;
    if (K > 1 && out.contiguous() && dense() && misalignment(out.address(first)) % sizeof(Item) == 0) {
      head = min((-misalignment(out.address(first)) & 15) / int(sizeof(Item)), size());
      packs = (size() - head) / K;
      auto* const words = reinterpret_cast<Pack<Item, K>*>(out.address(first + head));
      in_batches<Threads, K <= 4 ? 2 : 1>(
          threadIdx.x, packs, [&](int p) { return gather<Item, K>(head + p * K, fetch); },
          [&](int p, const auto& pack) { copy_words(words + p, &pack); });
    }

    // The items before and after those words go one at a time.
    const auto place = [&](int single) { return single < head ? single : single + packs * K; };
    in_batches<Threads, sizeof(Item) <= 32 ? 2 : 1>(
        threadIdx.x, size() - packs * K, [&](int single) { return fetch(place_of(place(single))); },
        [&](int single, const Item& item) { out.store(first + place(single), item); });
  }

 private:
  // How many items fill a 16-byte word exactly, or else 1.
  template <class T>
  static constexpr int kInWord = 16 % sizeof(T) == 0 ? 16 / sizeof(T) : 1;

  KILN_INLINE bool keeps_all() const { return size() == bits_.items(); }

  // Whether so many items are kept that the next one is found sooner by walking the bits than by another search.
  KILN_INLINE bool dense() const { return size() >= bits_.items() / 16; }

  // Each thread tests a pack at a time. It starts from the last row, so that its addresses depend on the tile.
  // Otherwise ptxas computes them once for all the tiles of a block, and spills them.
  template <int K, class T, class Keep>
  KILN_INLINE void mark_inner_rows(const T* tile, int rows, Keep& keep) {
    constexpr bool kLittleCode = sizeof(Pack<T, K>) <= 16 && K <= 4;
    constexpr int kUnrolled = kLittleCode ? 4 : unroll_if_small(sizeof(T), 2);
#pragma unroll kUnrolled
    for (int p = 32 * (rows - 1 - warp()) + lane(); p >= 32; p -= Threads) {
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
      bits_.template store<K>(p, bits);
    }
  }

  // Each warp fills a word of the bitmap at a time, and a row has K words. The block's last warps go first, since they
  // may have had one inner row less.
  template <int K, class T, class Keep>
  KILN_INLINE void mark_edges(const T* tile, int rows, Keep& keep) {
    constexpr int kWarps = Threads / 32;
    const int inner_words = max(rows - 1, 0) * K;
#pragma unroll 1
    for (int w = kWarps - 1 - warp(); w < bits_.words() - inner_words; w += kWarps) {
      const int i = 32 * (w < K ? w : w + inner_words) + lane();
      bits_.template store<1>(i, i < bits_.items() && keep(load_item(tile, i - 1), load_item(tile, i), i == 0));
    }
  }

  // The K kept items from number j on, which all exist.
  template <class Item, int K, class Fetch>
  KILN_INLINE Pack<Item, K> gather(int j, Fetch& fetch) const {
    Pack<Item, K> pack;
    if (keeps_all()) {
#pragma unroll
      for (int k = 0; k < K; ++k) pack.items[k] = fetch(j + k);
      return pack;
    }
    auto cursor = bits_.find(j);
#pragma unroll
    for (int k = 0; k < K; ++k) pack.items[k] = fetch(bits_.next(cursor));
    return pack;
  }

  // In each round, every thread reads the K kept items from number j on, and after a barrier stores them at tile[j].
  // Items only move towards the front, so a round overwrites nothing that a later one reads.
  template <int K, class T>
  KILN_INLINE void compact_in_rounds(T* tile) const {
#pragma unroll 1
    for (int j = threadIdx.x * K; j - threadIdx.x * K < size(); j += Threads * K) {
      Pack<T, K> pack{};
      if (j < size()) {
        auto cursor = bits_.find(j);
#pragma unroll
        for (int k = 0; k < K; ++k) {
          if (j + k < size()) pack.items[k] = load_item(tile, bits_.next(cursor));
        }
      }
      __syncthreads();
      if (j < size()) BankOrder<Pack<T, K>>::store(reinterpret_cast<Pack<T, K>*>(tile + j), pack);
    }
  }

  KeptBits bits_;
};

}  // namespace kiln
