// How a thread reads and writes its own items of a tile, without bank conflicts.
//
// Objects whose size is a multiple of 64 bytes start in the same few banks. So each lane takes the 16-byte words of its
// object in an order of its own, and puts them right in registers.
#pragma once

#include "kiln/device/warp.cuh"

namespace kiln {

template <class T>
class BankOrder {
 public:
  // So many of the eight lanes that memory serves at once would meet in a bank.
  static constexpr int kWays = alignof(T) >= 16 && !kLarge<T> && sizeof(T) % 64 == 0 ? widest(sizeof(T), 128) / 16 : 1;

  static KILN_INLINE void load(T& to, const T* from) {
    if constexpr (kWays == 1) return copy_words(&to, from);
#pragma unroll
    for (int w = 0; w < kWords; ++w) words(&to)[w] = words(from)[place(w)];
    reorder(to);
  }

  static KILN_INLINE void store(T* to, const T& from) {
    if constexpr (kWays == 1) return copy_words(to, &from);
    T held = from;
    reorder(held);
#pragma unroll
    for (int w = 0; w < kWords; ++w) words(to)[place(w)] = words(&held)[w];
  }

 private:
  static constexpr int kWords = kWays > 1 ? sizeof(T) / 16 : 0;

  static KILN_INLINE Word16* words(const T* object) { return (Word16*)object; }
  static KILN_INLINE int mask() { return threadIdx.x % 8 * kWays / 8; }
  static KILN_INLINE int place(int w) { return w / kWays * kWays + (w % kWays ^ mask()); }

  static KILN_INLINE void reorder(T& object) {
#pragma unroll
    for (int d = 1; d < kWays; d *= 2) {
#pragma unroll
      for (int w = 0; w < kWords; ++w) {
        if (w & d) continue;
        const Word16 low = words(&object)[w], high = words(&object)[w + d];
        words(&object)[w] = pick(mask() & d, high, low);
        words(&object)[w + d] = pick(mask() & d, low, high);
      }
    }
  }
};

// Whether an item that is aligned to 16 bytes moves better as one Pack.
template <class T>
constexpr bool kWholeWords = sizeof(T) % 16 == 0 && !kLarge<T>;

// Item i of an array that is aligned to 16 bytes.
template <class T>
KILN_INLINE decltype(auto) load_item(const T* items, int i) {
  if constexpr (kWholeWords<T>) {
    Pack<T, 1> pack;
    BankOrder<Pack<T, 1>>::load(pack, reinterpret_cast<const Pack<T, 1>*>(items) + i);
    return T(pack.items[0]);
  } else {
    return items[i];
  }
}

template <class T>
KILN_INLINE void store_item(T* items, int i, const T& item) {
  if constexpr (kWholeWords<T>) {
    BankOrder<Pack<T, 1>>::store(reinterpret_cast<Pack<T, 1>*>(items) + i, {item});
  } else {
    items[i] = item;
  }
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
