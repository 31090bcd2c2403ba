// How a thread reads and writes its own items of a tile in shared memory, without bank conflicts.
//
// Shared memory has 128 bytes of banks, and serves 16-byte accesses eight lanes at a time. If each lane has an object
// of its own whose size is a multiple of 64 bytes, and all take the same word of it, then four or eight of those lanes
// hit the same banks and must take turns. So each lane takes the words in an order of its own, and puts them right in
// registers. With objects of 64 bytes:
//
//   lanes               0, 1    2, 3    4, 5    6, 7        (the odd lanes' objects lie in the other half of the banks)
//   first access        word 0  word 1  word 2  word 3
//   second access       word 1  word 0  word 3  word 2      and so on: the access's number XOR the lane's swizzle
#pragma once

#include "kiln/device/warp.cuh"

namespace kiln {

// Moves one T for each thread between registers and shared memory, where neighbouring threads' objects are neighbours.
template <class T>
class BankOrder {
 public:
  // How many of eight lanes would hit the same banks if each took its words in order. It is 1 for the objects that are
  // simply copied: those with at most a two-way conflict, and those that are not whole aligned words in registers.
  static constexpr int kWays = alignof(T) >= 16 && !kLarge<T> && sizeof(T) % 64 == 0 ? widest(sizeof(T), 128) / 16 : 1;

  static KILN_INLINE void load(T& to, const T* from) {
    if constexpr (kWays == 1) return copy_words(&to, from);
#pragma unroll
    for (int w = 0; w < kWords; ++w) words(&to)[w] = words(from)[swizzled(w)];
    swizzle_in_registers(to);
  }

  static KILN_INLINE void store(T* to, const T& from) {
    if constexpr (kWays == 1) return copy_words(to, &from);
    T held = from;
    swizzle_in_registers(held);
#pragma unroll
    for (int w = 0; w < kWords; ++w) words(to)[swizzled(w)] = words(&held)[w];
  }

 private:
  static constexpr int kWords = kWays > 1 ? sizeof(T) / 16 : 0;

  static KILN_INLINE Word16* words(const T* object) { return (Word16*)object; }

  // A number below kWays, which differs between any two lanes that would conflict.
  static KILN_INLINE int swizzle() { return threadIdx.x % 8 * kWays / 8; }
  // This is `w ^ swizzle()`, written so that the compiler sees a constant offset for each group of kWays words.
  static KILN_INLINE int swizzled(int w) { return w / kWays * kWays + (w % kWays ^ swizzle()); }

  // Exchanges each word w with word swizzled(w). Registers cannot be indexed by a variable, so for each bit that is set
  // in the swizzle, it swaps the pairs of words whose numbers differ in that bit.
  static KILN_INLINE void swizzle_in_registers(T& object) {
#pragma unroll
    for (int bit = 1; bit < kWays; bit *= 2) {
#pragma unroll
      for (int w = 0; w < kWords; ++w) {
        if (w & bit) continue;
        const Word16 low = words(&object)[w];
        const Word16 high = words(&object)[w + bit];
        words(&object)[w] = pick(swizzle() & bit, high, low);
        words(&object)[w + bit] = pick(swizzle() & bit, low, high);
      }
    }
  }
};

// Whether an item consists of whole 16-byte words, and fits in registers. In an array that is aligned to 16 bytes it
// can then move by vectorised accesses, whatever alignment its type declares.
template <class T>
constexpr bool kWholeWords = sizeof(T) % 16 == 0 && !kLarge<T>;

// Item i of an array that is aligned to 16 bytes.
template <class T>
KILN_INLINE decltype(auto) load_item(const T* items, int i) {
  if constexpr (kWholeWords<T>) {
    Pack<T, 1> aligned;
    BankOrder<Pack<T, 1>>::load(aligned, reinterpret_cast<const Pack<T, 1>*>(items) + i);
    return T(aligned.items[0]);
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

template <class T>
struct WithoutConst {
  using type = T;
};
template <class T>
struct WithoutConst<const T> : WithoutConst<T> {};

// One thread calls `visit(item)` on the items of `packs` aligned packs of K in shared memory, in order. With a pointer
// that is not const, it writes them back.
template <int K, class T, class Visit>
KILN_INLINE void for_packs(T* items, int packs, Visit visit) {
  using Item = typename WithoutConst<T>::type;
  using Packed = Pack<Item, K>;
#pragma unroll 1
  for (int p = 0; p < packs; ++p) {
    Packed pack;
    BankOrder<Packed>::load(pack, (const Packed*)items + p);
#pragma unroll
    for (int k = 0; k < K; ++k) visit(pack.items[k]);
    if constexpr (same<T, Item>) BankOrder<Packed>::store((Packed*)items + p, pack);
  }
}

// The same for any `count` of items in a row, of which the first `head` come before an aligned pack:
//
//   | head: single items | whole packs | tail: single items |
template <int K, class T, class Visit>
KILN_INLINE void for_run(T* items, int count, Visit visit, int head = 0) {
  if constexpr (K == 1 && kWholeWords<T>) return for_packs<1>(items, count, visit);
  // The outer loop goes round once for the head and the packs, and again for the tail. So the head and the tail share
  // one inlined copy of `visit`, which keeps links short.
  int i = 0;
  int singles_end = K > 1 ? min(head, count) : count;
#pragma unroll 1
  while (true) {
#pragma unroll 1
    for (; i < singles_end; ++i) visit(items[i]);
    if (K == 1 || i == count) return;
    const int packs = (count - i) / K;
    for_packs<K>(items + i, packs, visit);
    i += packs * K;
    singles_end = count;
  }
}

}  // namespace kiln
