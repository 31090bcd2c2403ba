// For host variants: keeps the marked keys and their values, in order, on every thread.
//
// A thread copies the kept items of its chunk to a buffer, takes its turn to learn their place, and writes them there.
// By that turn all earlier chunks have been read, so the output may be the input.
#pragma once

#include "kiln/device/host_marks.hpp"
#include "kiln/device/room.hpp"

namespace kiln::host {

// Stands for the values of an algorithm that has none, or for the output of keys that only decide what is kept.
struct NoValues {
  using Item = char;
  static constexpr bool present = false;
};

// Writes `count` items of a buffer to `out`, from `place` on.
template <class Out, class T>
KILN_INLINE void write_buffer(const Out& out, Count place, const T* items, Count count, bool stream) {
  fill(with_room(out, place + count), place, place + count, stream, [&](Count i) { return items[i - place]; });
}

// Whether the key at `i` is marked by a rule that looks behind. Each chunk finds this for the next one's first key. In
// place, the next chunk could not, because this one may be overwriting the key before it.
template <class In, class Rule>
KILN_INLINE bool marks_next(const In& keys, Count i, Count n, const Rule& rule) {
  return Rule::kBehind == 0 || i == n || rule(keys, i);
}

// Whether items can move from one to the other as bytes.
template <class In, class Out>
KILN_INLINE bool are_plain(const In& in, const Out& out) {
  if constexpr (Out::present) return in.contiguous() && out.contiguous() && !jit::HoldsBool<typename In::Item>;
  return true;
}

// `Rule` is a KeepIf or a KeepHeads.
template <class KeysIn, class KeysOut, class Rule, class ValuesIn, class ValuesOut>
struct Compaction {
  using Key = typename KeysIn::Item;
  using Value = typename ValuesIn::Item;
  // Vectors pack such items so fast that a thread which is alone packs them too, through the buffer if it must.
  static constexpr bool kPacks =
      kThreadSafe && (!KeysOut::present || kPacksInVectors<Key>)&&(!ValuesIn::present || kPacksInVectors<Value>);

  struct Progress {
    Count kept = 0;
    bool next_is_marked = true;
  };

  // Copies the kept items of [first, end) straight to the outputs. Where nearly all or nearly none were kept in one
  // word, a branch on each item of the next is predicted well, and is faster than marking them.
  KILN_INLINE void keep_directly(Count first, Count end, Progress& progress) const {
    constexpr int kFewSurprises = 2;
    Count place = progress.kept;
    const auto keep = [&](Count i, const Key& key) {
      if constexpr (KeysOut::present) keys_out.store(place, key);
      if constexpr (ValuesIn::present) values_out.store(place, values_in[i]);
      ++place;
    };
    Key neighbours[2]{};  // a key, and the one before it
    if constexpr (Rule::kBehind == 1) {
      neighbours[1] = keys_in[first];
      if (progress.next_is_marked) keep(first, neighbours[1]);
      ++first;
    }
    bool predictable = true;
    for (Count i = first; i < end;) {
      const Count before = place;
      const int count = smaller(kMarksInWord, end - i);
      if (!kThreadSafe || predictable) {
        for (Count k = i; k < i + count; ++k) {
          neighbours[0] = neighbours[1];
          neighbours[1] = keys_in[k];
          if (rule(neighbours, 1)) keep(k, neighbours[1]);
        }
      } else {
        Window<KeysIn> window;
        Marks marks = mark_word(window, keys_in, i, count, rule, /*starts_chunk=*/false);
        const auto keys = window.items();
        neighbours[1] = keys[count - 1];
        for (; marks != 0; marks &= marks - 1) keep(i + __builtin_ctzll(marks), keys[__builtin_ctzll(marks)]);
      }
      i += count;
      predictable = smaller(place - before, count - (place - before)) <= kFewSurprises;
    }
    progress = {place, marks_next(keys_in, end, n, rule)};
  }

  // The same for plain arrays whose items pack in vectors. Reads and writes overlap here, which they do not with a
  // buffer. Packing a word may write a vector too many, so it is done only if the next word will overwrite that.
  KILN_INLINE void pack_directly(Count first, Count end, Progress& progress) const {
    constexpr int kMostInVector = 8;
    const auto marks_at = [&](Count i) {
      Window<KeysIn> window;
      return i < end ? mark_word(window, keys_in, i, smaller(kMarksInWord, end - i), rule, i == first) : 0;
    };
    Count place = progress.kept;
    Marks marks = marks_at(first) | (progress.next_is_marked ? Rule::kBehind : 0);
    for (Count i = first; i < end; i += kMarksInWord) {
      const Marks next = marks_at(i + kMarksInWord);
      const Count after = place + __builtin_popcountll(marks);
      const auto move = [&](const auto& in, const auto& out) {
        if (__builtin_popcountll(next) >= kMostInVector && out.has_room(after + kMostInVector)) {
          pack_in_vectors(marks, in.address(i), out.address(place));
        } else {
          copy_marked(marks, in.address(i), with_room(out, after), place);
        }
      };
      if constexpr (KeysOut::present) move(keys_in, keys_out);
      if constexpr (ValuesIn::present) move(values_in, values_out);
      place = after;
      marks = next;
    }
    progress = {place, marks_next(keys_in, end, n, rule)};
  }

  // `take_turn(advance)` must call `advance(progress)` when the items before `first` have had their turn.
  template <class TakeTurn>
  KILN_INLINE void keep_through_buffer(Count first, Count end, void* buffer, const TakeTurn& take_turn) const {
    const auto keys = carve<Key>(buffer, end - first);
    const auto values = carve<Value>(buffer, 0);
    // If the rule looks behind, the first key is kept for now. It is dropped if the chunk before says so.
    Count buffered = 0;
    Window<KeysIn> window;
    for (Count i = first; i < end; i += kMarksInWord) {
      const int count = smaller(kMarksInWord, end - i);
      const Marks marks = mark_word(window, keys_in, i, count, rule, i == first) | (i == first ? Rule::kBehind : 0);
      if constexpr (KeysOut::present) buffer_marked(marks, count, window.items(), keys, buffered);
      if constexpr (ValuesIn::present) buffer_marked(marks, count, values_in, i, values, buffered);
      buffered += __builtin_popcountll(marks);
    }
    const bool next_is_marked = marks_next(keys_in, end, n, rule);

    Count place = 0;
    Count dropped = 0;
    take_turn([&](Progress& progress) {
      place = progress.kept;
      dropped = progress.next_is_marked ? 0 : 1;
      progress = {place + buffered - dropped, next_is_marked};
    });
    if constexpr (KeysOut::present) {
      write_buffer(keys_out, place, keys.items + dropped, buffered - dropped, should_stream(keys_out, n));
    }
    if constexpr (ValuesIn::present) {
      write_buffer(values_out, place, values.items + dropped, buffered - dropped, should_stream(values_out, n));
    }
  }

  KeysIn keys_in;
  KeysOut keys_out;
  Count n;
  Rule rule;
  ValuesIn values_in;
  ValuesOut values_out;
};

// Keeps the keys that `rule` marks, and returns their number.
template <class KeysIn, class KeysOut, class Rule, class ValuesIn = NoValues, class ValuesOut = NoValues>
Count compact(const KeysIn& keys_in, const KeysOut& keys_out, Count n, const Rule& rule, const ValuesIn& values_in = {},
              const ValuesOut& values_out = {}) {
  using Steps = Compaction<KeysIn, KeysOut, Rule, ValuesIn, ValuesOut>;
  constexpr Count kBytes = kItemBytes<KeysIn> + kItemBytes<ValuesIn>;
  const Steps steps{keys_in, keys_out, n, rule, values_in, values_out};
  const Chunks chunks = Chunks::of(n, kBytes);
  Carry<typename Steps::Progress> progress;

  for_chunks<Order::in_turn>(chunks, n * kBytes, [=, &progress](const Range& range) {
    if constexpr (!Steps::kPacks) {
      if (range.alone) {
        steps.keep_directly(range.first, range.end, progress.value);
        return progress.pass_to(range.end_chunk);
      }
    } else if (range.alone && are_plain(steps.keys_in, steps.keys_out) &&
               are_plain(steps.values_in, steps.values_out)) {
      steps.pack_directly(range.first, range.end, progress.value);
      return progress.pass_to(range.end_chunk);
    }
    // The result does not depend on the edges. So a thread that is alone takes pieces that stay in its L1 cache.
    const Count piece = range.alone ? divide_up(12 << 10, kBytes * kMarksInWord) * kMarksInWord : chunks.size;
    for (Count first = range.first; first < range.end; first += piece) {
      const Count end = smaller(first + piece, range.end);
      steps.keep_through_buffer(first, end, range.buffer, [&](const auto& advance) {
        progress.await(range, range.first_chunk);
        advance(progress.value);
        if (end == range.end) progress.pass_to(range.end_chunk);
      });
    }
  });
  return progress.value.kept;
}

}  // namespace kiln::host
