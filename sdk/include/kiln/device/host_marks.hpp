// For host variants: marks items in words of 64 bits, and copies the marked ones.
//
// A branch on each item's mark is mispredicted for up to half of them. Here one loop tests 64 items with no branch, and
// often in vectors. Another then visits the bits that are set, so it costs in proportion to what is kept.
#pragma once

#include "kiln/device/host_map.hpp"
#include "kiln/jit/spans.hpp"

namespace kiln::host {

using Marks = unsigned long long;
constexpr int kMarksInWord = 64;

// An input from item `first` on.
template <class In>
struct Shifted {
  KILN_INLINE typename In::Item operator[](Count k) const { return (*in)[first + k]; }

  const In* in;
  Count first;
};

// Up to 64 neighbouring items of an input, and the one before them. Items that have to be computed are computed once.
template <class In>
class Window {
 public:
  using Item = typename In::Item;

  // Then item k of the window is item `first + k` of the input, for each k in [from, to).
  KILN_INLINE void move_to(const In& in, Count first, int from, int to) {
    if constexpr (kFits) {
      if (in.contiguous()) {
        items_ = in.address(first);
      } else {
        each_of(from, to, [&](Count k) { copies_[k + 1] = in[first + k]; });
        items_ = copies_ + 1;
      }
    } else {
      items_ = {&in, first};
    }
  }
  // A pointer, or for large items a Shifted input.
  KILN_INLINE auto items() const { return items_; }

 private:
  // Items that hold bools are read through the input, which makes each of those 0 or 1.
  static constexpr bool kFits = sizeof(Item) <= 256 && !jit::HoldsBool<Item>;

  If<kFits, const Item*, Shifted<In>> items_;
  Item copies_[kFits ? kMarksInWord + 1 : 1];
};

// The word whose bit k is `test(k)`, for each k in [from, to). It tests items of type T.
template <class T, class Test>
KILN_INLINE Marks marks_of(int from, int to, const Test& test) {
  Marks marks = 0;
  if (to - from < kMarksInWord) {
    for (int k = from; k < to; ++k) marks |= Marks{test(k)} << k;
    return marks;
  }
#ifdef __AVX2__
  // Narrowing the results of such tests to bytes would take longer than the tests do.
  if constexpr (sizeof(T) == 4) {
    using Lanes = float __attribute__((vector_size(32)));
    alignas(64) int lanes[kMarksInWord];
    each_of(0, kMarksInWord, [&](Count k) { lanes[k] = test(k) ? -1 : 0; });
    for (int v = 0; v < 8; ++v) marks |= Marks(__builtin_ia32_movmskps256(((const Lanes*)lanes)[v])) << 8 * v;
    return marks;
  }
#endif
  alignas(64) signed char bytes[kMarksInWord];
  each_of(0, kMarksInWord, [&](Count k) { bytes[k] = test(k) ? -1 : 0; });
#ifdef __SSE2__
  using Bytes = char __attribute__((vector_size(16)));
  for (int v = 0; v < 4; ++v) marks |= Marks(__builtin_ia32_pmovmskb128(((const Bytes*)bytes)[v])) << 16 * v;
#else
  // The multiplication gathers the highest bits of eight bytes in the highest byte.
  for (int w = 0; w < 8; ++w)
    marks |= ((((const Marks*)bytes)[w] & 0x8080808080808080) * 0x2040810204081 >> 56) << 8 * w;
#endif
  return marks;
}

// Writes items[k] for each bit k that is set, to out[place], out[place + 1], and so on.
template <class Items, class Out>
KILN_INLINE void copy_marked(Marks marks, const Items& items, const Out& out, Count place) {
  if (marks == ~Marks{0}) {
#pragma GCC unroll 1
    for (int k = 0; k < kMarksInWord; ++k) out.store(place + k, items[k]);
  } else {
    for (; marks != 0; marks &= marks - 1) out.store(place++, items[__builtin_ctzll(marks)]);
  }
}

#ifdef __AVX2__
template <class T>
constexpr bool kPacksInVectors = sizeof(T) == 4 || sizeof(T) == 8;

// For each set of marks on the items in a vector, hexadecimal digit j is the 4-byte lane that moves to lane j.
template <int LanesInItem>
struct PackingOrders {
  constexpr PackingOrders() {
    for (int marks = 0; marks < 1 << 8 / LanesInItem; ++marks) {
      for (int lane = 7; lane >= 0; --lane) {
        if ((marks >> lane / LanesInItem & 1) != 0) orders[marks] = orders[marks] << 4 | lane;
      }
    }
  }
  int orders[1 << 8 / LanesInItem] = {};
};

template <int LanesInItem>
constexpr PackingOrders<LanesInItem> kPackingOrders;

// Packs the marked ones of 64 items with one permutation for each vector. It may write kSlackBytes past the last.
template <class T>
KILN_INLINE void pack_in_vectors(Marks marks, const T* items, T* out) {
  using Lanes = int __attribute__((vector_size(32), aligned(1)));
  constexpr int kItems = 32 / sizeof(T);
  constexpr Lanes kShifts{0, 4, 8, 12, 16, 20, 24, 28};
  for (int k = 0; k < kMarksInWord; k += kItems, marks >>= kItems) {
    const unsigned some = marks % (1 << kItems);
    const Lanes lanes = kPackingOrders<sizeof(T) / 4>.orders[some] >> kShifts;  // Only the low three bits count.
    *(Lanes*)out = __builtin_ia32_permvarsi256(*(const Lanes*)(items + k), lanes);
    out += __builtin_popcount(some);
  }
}
#else
template <class T>
constexpr bool kPacksInVectors = false;

template <class T>
void pack_in_vectors(Marks, const T*, T*) = delete;
#endif

// As copy_marked(), for `count` items and an array from carve().
template <class Items, class T>
KILN_INLINE void buffer_marked(Marks marks, [[maybe_unused]] int count, const Items& items, Span<T> buffer,
                               Count place) {
  if constexpr (kPacksInVectors<T> && same<Items, const T*>) {
    if (count == kMarksInWord && marks != 0) return pack_in_vectors(marks, items, buffer.items + place);
  }
  copy_marked(marks, items, buffer, place);
}

// The same for the items of an input from `first` on. It computes only the marked ones.
template <class In, class T>
KILN_INLINE void buffer_marked(Marks marks, int count, const In& in, Count first, Span<T> buffer, Count place) {
  if (in.contiguous() && !jit::HoldsBool<T>)
    return buffer_marked(marks, count, (const T*)in.address(first), buffer, place);
  copy_marked(marks, Shifted<In>{&in, first}, buffer, place);
}

// The two rules by which keys are marked. kBehind is the number of keys before each that the rule looks at.

// Marks the keys for which `keep` holds.
template <class Op>
struct KeepIf {
  static constexpr int kBehind = 0;
  template <class Keys>
  KILN_INLINE bool operator()(const Keys& keys, Count k) const {
    return keep(keys[k]);
  }
  Op keep;
};

// Marks the head of each run: a key that is not `equal` to the one before it.
template <class Op>
struct KeepHeads {
  static constexpr int kBehind = 1;
  template <class Keys>
  KILN_INLINE bool operator()(const Keys& keys, Count k) const {
    return !equal(keys[k - 1], keys[k]);
  }
  Op equal;
};

// Moves `window` to the `count` keys from `first` on, and returns their marks. At the start of a chunk it reads no
// earlier key. So if the rule looks behind, the first mark is then left clear.
template <class In, class Rule>
KILN_INLINE Marks mark_word(Window<In>& window, const In& keys, Count first, int count, const Rule& rule,
                            bool starts_chunk) {
  const int untested = starts_chunk ? Rule::kBehind : 0;
  window.move_to(keys, first, untested - Rule::kBehind, count);
  const auto items = window.items();
  return marks_of<typename In::Item>(untested, count, [&](Count k) { return rule(items, k); });
}

}  // namespace kiln::host
