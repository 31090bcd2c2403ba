// How one lane folds neighbouring items of a window in shared memory. There is always at least one item.
#pragma once

#include "kiln/device/banks.cuh"
#include "kiln/device/fold.cuh"
#include "segments.cuh"

namespace segmented {

constexpr bool kHeavy = is_heavy(sizeof(Item));

// Folds items [from, to) of the window. Items of 1 or 2 bytes are read a 4-byte word at a time, which saves loads. The
// items before the first whole word and after the last are read one by one.
KILN_INLINE Item fold_staged(const Item* staged, int from, int to, const arg::op& op) {
  if constexpr (kHeavy) return fold_array(staged + from, to - from, op);
  constexpr int kPerLoad = sizeof(Item) == alignof(Item) && sizeof(Item) < 4 ? 4 / sizeof(Item) : 1;
  constexpr int kUnroll = kPerLoad == 1 && sizeof(Item) <= 8 ? 4 : 1;

  const Item* next = staged + from;
  Item total = *next++;
  int left = to - from - 1;
  const auto take_singles = [&](int count) {
#pragma unroll
    for (int k = 0; k < kPerLoad - 1; ++k) {
      if (k < count) total = op(total, next[k]);
    }
    next += count;
    left -= count;
  };

  if constexpr (kPerLoad > 1) take_singles(min(left, int(-shared_address(next) % 4 / sizeof(Item))));
#pragma unroll kUnroll
  for (; left >= kPerLoad; left -= kPerLoad, next += kPerLoad) {
    if constexpr (kPerLoad == 1) {
      total = op(total, *next);
    } else {
      Pack<Item, kPerLoad> word;
      copy_words(&word, reinterpret_cast<const Pack<Item, kPerLoad>*>(next));
#pragma unroll
      for (int k = 0; k < kPerLoad; ++k) total = op(total, word.items[k]);
    }
  }
  if constexpr (kPerLoad > 1) take_singles(left);
  return total;
}

// The same, where the items are whole, aligned packs. If all segments have one length, such as a power of two, the
// lanes may all start in the same bank. Vectorised loads make up for those bank conflicts.
KILN_INLINE Item fold_staged_packs(const Item* staged, int from, int to, const arg::op& op) {
  Partial<Item> total;
  for_packs<arg::in::pack>(staged + from, (to - from) / arg::in::pack,
                           [&](const Item& item) { total.append(item, op); });
  return total.value;
}

}  // namespace segmented
