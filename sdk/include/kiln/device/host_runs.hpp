// For host variants: folds the values of each run of equal neighbouring keys, on every thread.
//
// A thread treats its chunk as a whole input. It marks the heads of the runs, and puts each run's key and total in a
// buffer. In its turn it then joins its first run to the open one, if that continues, and leaves its last run open:
//
//   chunks   | a a b b b | b b b b b | b c c d d |
//   keys       a b                     c d
//   totals     a                       b c            and d at the very end
//
// A run's key is written by the chunk with its head, and its total by the chunk with the next head.
#pragma once

#include "kiln/device/host_compact.hpp"
#include "kiln/device/host_fold.hpp"

namespace kiln::host {

// Folds the runs in a word of `length` items from `at` on, one run after another. `open` is the total of the run that
// the first item continues, unless that is a head. The later totals follow it.
template <class In, class Op, class T>
KILN_INLINE void fold_each_run(const In& values, Count at, int length, Marks heads, T* open, const Op& op) {
  int head = __builtin_ctzll(heads);
  if (head > 0) *open = continue_chain(*open, values, at, at + head, op);
  for (heads &= heads - 1; heads != 0; heads &= heads - 1) {
    const int next = __builtin_ctzll(heads);
    *++open = continue_chain(values[at + head], values, at + head + 1, at + next, op);
    head = next;
  }
  *++open = continue_chain(values[at + head], values, at + head + 1, at + length, op);
}

// The same for integers, with no branch on the runs' ends, which is mispredicted where their lengths vary. It copies
// the heads, and then visits only the other items. If item k is the j-th of those, k - j heads precede it, so its total
// is open[k - j].
template <class In, class Op, class T>
KILN_INLINE void fold_tails(const In& values, Count at, int length, Marks heads, T* open, const Op& op) {
  buffer_marked(heads, length, values, at, Span<T>{open + 1}, 0);
  T total = heads % 2 == 0 ? *open : T();
  const Marks after_head = heads << 1;
  for (Marks rest = ~heads & ~Marks{0} >> (kMarksInWord - length); rest != 0; rest &= rest - 1, --open) {
    const int k = __builtin_ctzll(rest);
    const T restart = (total ^ values[at + k - 1]) & mask_if(after_head >> k & 1);
    total = op(T(total ^ restart), values[at + k]);
    open[k] = total;
  }
}

// Sets before[k] to the sum of the items before item k of a whole word, and returns the sum of them all.
template <class T>
KILN_INLINE T sums_before(const T* items, T* before) {
  if constexpr (sizeof(T) == 4) {
    typedef T Lanes __attribute__((vector_size(32), aligned(1)));
    typedef unsigned long long Pairs __attribute__((vector_size(32)));
    constexpr Lanes kPlaces{0, 1, 2, 3, 4, 5, 6, 7};
    Lanes total{};
    for (int k = 0; k < kMarksInWord; k += 8) {
      // The sums grow within each two lanes, then each four, and then all eight.
      const Lanes own = *(const Lanes*)(items + k);
      Lanes sums = own + (Lanes)((Pairs)own << 32);
      sums += __builtin_shufflevector(sums, sums, 1, 1, 1, 1, 5, 5, 5, 5) & (Lanes)(kPlaces % 4 >= 2);
      sums += __builtin_shufflevector(sums, sums, 3, 3, 3, 3, 3, 3, 3, 3) & (Lanes)(kPlaces >= 4);
      *(Lanes*)(before + k) = total + sums - own;
      total += __builtin_shufflevector(sums, sums, 7, 7, 7, 7, 7, 7, 7, 7);
    }
    return total[0];
  } else {
    T total = 0;
#pragma GCC unroll 8
    for (int k = 0; k < kMarksInWord; total += items[k++]) before[k] = total;
    return total;
  }
}

// As fold_each_run(), for a whole word of integers that are added. A run's total is the difference between the running
// sums at its head and at the next, even if those wrap. So the work does not depend on the runs' lengths.
template <class T>
KILN_INLINE void subtract_running_sums(const T* items, Marks heads, T* open) {
  typedef T Lanes __attribute__((vector_size(32), aligned(1)));
  constexpr int kWidth = sizeof(Lanes) / sizeof(T);
  alignas(32) T before[kMarksInWord];
  T at_heads[kMarksInWord + 1 + kWidth];
  const int found = __builtin_popcountll(heads);
  const T total = sums_before(items, before);
  pack_in_vectors(heads, before, at_heads);
  *(Lanes*)(at_heads + found) = Lanes{} + total;
  if (heads % 2 == 0) *open += before[__builtin_ctzll(heads)];
  for (int j = 0; j < found; j += kWidth) {
    *(Lanes*)(open + 1 + j) = *(const Lanes*)(at_heads + j + 1) - *(const Lanes*)(at_heads + j);
  }
}

// Whether all the runs that start in a word have one length. There are at least two.
KILN_INLINE bool are_regular(Marks heads) {
  const int lead = __builtin_ctzll(heads);
  const int length = __builtin_ctzll(heads & (heads - 1)) - lead;
  return (heads ^ heads >> length) << length >> (lead + length) == 0;
}

// As fold_each_run(), where all values are equal, as in a run-length encoding. `of_length[k]` is the fold of k of them.
template <class Op, class T>
KILN_INLINE void look_up_each_run(const T* of_length, int length, Marks heads, T* open, const Op& op) {
  const Count whole = __builtin_popcountll(heads) - 1;  // the runs that start and end in the word
  Count head = __builtin_ctzll(heads);
  if (head > 0) *open = op(*open, of_length[head]);
  open[whole + 1] = of_length[length - (kMarksInWord - 1 - __builtin_clzll(heads))];
  if (whole >= 4 && are_regular(heads)) {
    const T total = of_length[__builtin_ctzll(heads & (heads - 1)) - head];
    return each_of(1, whole + 1, [&](Count j) { open[j] = total; });
  }
  for (heads &= heads - 1; heads != 0; heads &= heads - 1) {
    const Count next = __builtin_ctzll(heads);
    *++open = of_length[next - head];
    head = next;
  }
}

// Finds and folds the runs of a chunk, 64 keys at a time. Which way it takes for each 64 depends only on the keys
// before them in the chunk, and never on the threads.
template <class KeysIn, class ValuesIn, class Op, class Equal>
struct ChunkRuns {
  using Key = typename KeysIn::Item;
  using T = typename ValuesIn::Item;
  // The table has folds that no run may need, so the operator must be one that cannot fault.
  static constexpr bool kLooksUp = kUniform<ValuesIn> && kAssociates<Op> && jit::Integer<T>;
  static constexpr bool kSubtracts = kAdds<Op> && jit::Integer<T> && kPacksInVectors<T>;

  // Does all the work for the word at `at` in one loop, with a branch on each key. Returns how many heads it has.
  KILN_INLINE int fold_with_branches(Count at, Key* open_key, T* open) const {
    Count heads = 0;
    Key previous = keys_in[at - 1];
    T total = *open;
    const auto step = [&](int k) {
      const Key key = keys_in[at + k];
      if (__builtin_expect(rule.equal(previous, key), 1)) {
        total = op(total, values_in[at + k]);
      } else {
        open[heads++] = total;
        open_key[heads] = key;
        total = values_in[at + k];
      }
      previous = key;
    };
    // Each key of the word is predicted best with a branch of its own. That much code is only for plain integers.
    if constexpr (kAssociates<Op> && jit::Integer<T> && jit::Integer<Key>) {
#pragma GCC unroll 64
      for (int k = 0; k < kMarksInWord; ++k) step(k);
    } else {
#pragma GCC unroll 8
      for (int k = 0; k < kMarksInWord; ++k) step(k);
    }
    open[heads] = total;
    return heads;
  }

  // Writes the key and the total of each run in [first, end), and returns their number. The first item is a head.
  KILN_INLINE Count fold(Count first, Count end, Span<Key> keys, T* totals) const {
    constexpr int kFewRuns = 4;
    Window<KeysIn> window;
    Count runs = 0;
    Count unfolded = first;  // Words with no head belong to a long run, which is folded as a tree once it has ended.
    const auto fold_up_to = [&](Count i) {
      if (unfolded < i) totals[runs - 1] = op(totals[runs - 1], fold_tree(values_in, unfolded, i - unfolded, op));
    };
    T of_length[kLooksUp ? kMarksInWord + 1 : 1];
    if constexpr (kLooksUp) {
      of_length[1] = values_in[first];
      for (int k = 2; k <= kMarksInWord; ++k) of_length[k] = op(of_length[k - 1], of_length[1]);
    }
    const bool subtracts = kSubtracts && values_in.contiguous();
    const bool is_learnt = is_short && !subtracts;
    int expected = 0;  // If it is not 0, a branch on each key is predicted well, and finds about this many heads.
    for (Count i = first; i < end; i += kMarksInWord) {
      const int count = smaller(kMarksInWord, end - i);
      T* const open = totals + runs - 1;
      if (expected > 0 && count == kMarksInWord) {
        const int found = fold_with_branches(i, keys.items + runs - 1, open);
        if (found <= kFewRuns || !(is_learnt || (found >= expected - 1 && found <= expected + 1))) expected = 0;
        runs += found;
      } else {
        const Marks heads = mark_word(window, keys_in, i, count, rule, i == first) | (i == first);
        if (heads == 0) continue;
        const int found = __builtin_popcountll(heads);
        fold_up_to(i);
        buffer_marked(heads, count, window.items(), keys, runs);
        if (found == count) {
          buffer_marked(heads, count, values_in, i, Span<T>{totals}, runs);
        } else if constexpr (kLooksUp) {
          look_up_each_run(of_length, count, heads, open, op);
        } else if (subtracts && found > 1 && count == kMarksInWord) {
          if constexpr (kSubtracts) subtract_running_sums<T>(values_in.address(i), heads, open);
        } else if (found <= kFewRuns || !jit::Integer<T> || !values_in.contiguous()) {
          fold_each_run(values_in, i, count, heads, open, op);
        } else if constexpr (jit::Integer<T>) {
          fold_tails(values_in, i, count, heads, open, op);
        }
        if (!kLooksUp && found > kFewRuns && found < count && (is_learnt || are_regular(heads))) expected = found;
        runs += found;
      }
      unfolded = i + count;
    }
    fold_up_to(end);
    return runs;
  }

  KeysIn keys_in;
  ValuesIn values_in;
  Op op;
  KeepHeads<Equal> rule;
  // A processor's branch predictor learns all of a short input that comes again.
  bool is_short;
};

// Writes the first key and the total of each run, and returns their number.
template <class KeysIn, class ValuesIn, class KeysOut, class ValuesOut, class Op, class Equal>
Count reduce_runs(const KeysIn& keys_in, const ValuesIn& values_in, const KeysOut& keys_out,
                  const ValuesOut& values_out, Count n, const Op& op, const Equal& equal) {
  using T = typename ValuesIn::Item;
  constexpr Count kBytes = kItemBytes<KeysIn> + kItemBytes<ValuesIn>;
  struct Progress {
    Count runs = 0;
    bool next_is_head = true;
    TreeTotal<T, Op> open;  // the parts of the last run so far
  };
  const Chunks chunks = Chunks::of(n, kBytes, /*least=*/4096);
  const ChunkRuns<KeysIn, ValuesIn, Op, Equal> steps{keys_in, values_in, op, {equal}, n <= 1 << 14};
  Carry<Progress> progress;

  for_chunks<Order::in_turn>(chunks, n * kBytes, [=, &progress](const Range& range) {
    void* buffer = range.buffer;
    const auto keys = carve<typename KeysIn::Item>(buffer, chunks.size);
    T* const totals = carve<T>(buffer, chunks.size).items;
    for (Count chunk = range.first_chunk; chunk < range.end_chunk; ++chunk) {
      const Count first = chunk * chunks.size;
      const Count end = smaller(first + chunks.size, n);
      const Count runs = steps.fold(first, end, keys, totals);
      const bool next_is_head = marks_next(steps.keys_in, end, n, steps.rule);

      progress.await(range, chunk);
      auto& [place, first_is_head, open] = progress.value;
      const Count joined = first_is_head ? 0 : 1;
      const Count heads = runs - joined;
      const Count before = place;
      if (joined == 1) open.add(totals[0], op);
      if (heads > 0) {
        if (before > 0) values_out.store(before - 1, open.total(op));
        open.clear();
        open.add(totals[runs - 1], op);
      }
      place += heads;
      first_is_head = next_is_head;
      progress.pass_to(chunk + 1);

      if (heads == 0) continue;
      write_buffer(keys_out, before, keys.items + joined, heads, should_stream(keys_out, n));
      write_buffer(values_out, before, totals + joined, heads - 1, should_stream(values_out, n));
    }
  });
  if (n > 0) values_out.store(progress.value.runs - 1, progress.value.open.total(op));
  return progress.value.runs;
}

}  // namespace kiln::host
