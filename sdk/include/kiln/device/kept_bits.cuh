// A bitmap in shared memory of the items that a tile keeps, with an index that finds the j-th of them.
//
// Beside each 32-bit word of the bitmap lies the number of items that are kept before it. With words of four bits:
//
//   item      0 1 2 3   4 5 6 7   8 9 10 11
//   bits      0 1 1 0   0 0 0 0   1 0  1  1
//   before    0         2         2
//
// Kept item number 3 lies in the last word whose `before` is at most 3, and is its set bit number 3 - 2: item 10.
#pragma once

#include "kiln/device/sums.cuh"
#include "kiln/device/warp.cuh"

namespace kiln {

class KeptBits {
 public:
  // A place in the bitmap, from which next() walks over the kept items.
  struct Cursor {
    int word;
    unsigned bits;  // those of that word that are still to come
  };

  // `memory` has selection_bytes(items) bytes.
  KILN_INLINE KeptBits(void* memory, int items)
      : items_(items),
        words_((items + 31) / 32),
        bits_(static_cast<unsigned*>(memory)),
        before_(reinterpret_cast<unsigned short*>(bits_ + words_)) {}

  KILN_INLINE int items() const { return items_; }
  KILN_INLINE int words() const { return words_; }
  KILN_INLINE unsigned word(int w) const { return bits_[w]; }

  // The bits of items i to i + 31. Those past the last item are garbage.
  KILN_INLINE unsigned bits_from(int i) const {
    return __funnelshift_r(word(i / 32), word(min(i / 32 + 1, words_ - 1)), i);
  }

  // The bitmap is filled in one of two ways: by store() for every item, or by clear(), a barrier, and then set() for
  // the kept ones. The whole block calls clear(), and any thread set().
  template <int Threads>
  KILN_INLINE void clear() {
#pragma unroll 1
    for (int w = threadIdx.x; w < words_; w += Threads) bits_[w] = 0;
  }
  KILN_INLINE void set(unsigned i) { atomicOr(bits_ + i / 32, 1U << i % 32); }

  // A warp sets the bits of 32 packs of K items in a row. Each lane brings the K bits of pack number `p`.
  template <int K>
  KILN_INLINE void store(int p, unsigned bits) {
    if constexpr (K == 1) {
      bits = __ballot_sync(kAllLanes, bits);
      if (lane() == 0) bits_[p / 32] = bits;
    } else {
      // The least that can be stored is a byte, so this many neighbouring lanes join their bits first.
      constexpr int kLanes = K < 8 ? 8 / K : 1;
#pragma unroll
      for (int d = 1; d < kLanes; d *= 2) bits |= __shfl_down_sync(kAllLanes, bits, d) << d * K;
      if (p % kLanes == 0) reinterpret_cast<Word<K * kLanes / 8>*>(bits_)[p / kLanes] = bits;
    }
  }

  // The whole block counts the set bits. kept() is then ready at once, and find() after the next barrier.
  template <int Threads>
  KILN_INLINE void build_index() {
    const int each = (words_ + Threads - 1) / Threads;
    const int first = threadIdx.x * each;
    const int end = min(first + each, words_);
    int mine = 0;
#pragma unroll 1
    for (int w = first; w < end; ++w) mine += __popc(bits_[w]);
    const PrefixSum sum = block_exclusive_sum<Threads>(mine);
    kept_ = sum.total;
    int before = sum.before;
#pragma unroll 1
    for (int w = first; w < end; ++w) {
      before_[w] = before;
      before += __popc(bits_[w]);
    }
  }

  KILN_INLINE int kept() const { return kept_; }

  // How many of items 0 to i are kept. It is ready when find() is.
  KILN_INLINE int kept_through(unsigned i) const { return before_[i / 32] + __popc(bits_[i / 32] << (31 - i % 32)); }

  // Writes the place of kept item number `first + j` to places[j], for each j below `room` that has one. Where all of
  // them are wanted, this scatter takes far fewer instructions than a find() for each. The whole block calls it.
  template <int Threads>
  KILN_INLINE void list(int first, unsigned short* places, unsigned room) const {
    // A thread takes half a word at a time, and goes down from its highest bit.
#pragma unroll 1
    for (unsigned half = threadIdx.x; half < 2 * words_; half += Threads) {
      int j = kept_through(16 * half + 15) - first;
      if (j <= 0 || j - 16 >= int(room)) continue;
#pragma unroll 1
      for (unsigned bits = reinterpret_cast<const unsigned short*>(bits_)[half]; bits != 0;) {
        const int highest = 31 - __clz(bits);
        bits ^= 1U << highest;
        if (unsigned(--j) < room) places[j] = 16 * half + highest;
      }
    }
  }

  // A cursor whose next() is kept item number j.
  KILN_INLINE Cursor find(int j) const { return search(j, words_, items_ - kept_, shared_address(bits_)); }

  // The place in the tile of the cursor's next kept item, which must exist.
  KILN_INLINE int next(Cursor& cursor) const {
    while (cursor.bits == 0) cursor.bits = bits_[++cursor.word];
    const int i = 32 * cursor.word + __ffs(cursor.bits) - 1;
    cursor.bits &= cursor.bits - 1;
    return i;
  }

 private:
  // It is out of line, which keeps links short. Given a pointer in place of `memory`, it would not know that it reads
  // shared memory.
  static __attribute__((noinline)) Cursor search(int j, int words, int dropped, unsigned memory) {
    const auto* all_bits = static_cast<const unsigned*>(__cvta_shared_to_generic(memory));
    const auto* before = reinterpret_cast<const unsigned short*>(all_bits + words);
    // A binary search finds the word. The item's place in the tile is between j and j + dropped.
    int word = j / 32;
    for (int range = min(words, (j + dropped) / 32 + 1) - word; range > 1;) {
      const int half = range / 2;
      if (before[word + half] <= j) word += half;
      range -= half;
    }
    // Another finds the word's set bit number `rank`, by counting those in the lower half of what is left.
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

  int items_;
  int words_;
  unsigned* bits_;
  unsigned short* before_;
  int kept_ = 0;
};

}  // namespace kiln
