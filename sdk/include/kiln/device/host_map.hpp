// For host variants: loops whose steps do not depend on each other.
#pragma once

#include "kiln/device/host_views.hpp"

namespace kiln::host {

// Calls `step(i)` for each i in [first, end), on this thread. If the call is thread-safe, the steps may overlap, so the
// compiler can vectorise them without first checking the arrays' addresses.
template <class Step>
KILN_INLINE void each_of(Count first, Count end, const Step& step) {
  if constexpr (kThreadSafe) {
#pragma GCC ivdep
#pragma GCC unroll 2
    for (Count i = first; i < end; ++i) step(i);
  } else {
    for (Count i = first; i < end; ++i) step(i);
  }
}

// Chunks for a loop whose result does not depend on them. They may be very short, in case the operator is slow.
inline Chunks map_chunks(Count n, Count item_bytes) { return Chunks::of(n, item_bytes, /*least=*/32, /*wanted=*/1024); }

// Calls `step(i)` for each i below `n`, on any threads. A step moves about `item_bytes`.
template <class Step>
void for_each_index(Count n, Count item_bytes, const Step& step) {
  for_chunks(map_chunks(n, item_bytes), n * item_bytes,
             [=](const Range& range) { each_of(range.first, range.end, step); });
}

// Calls `body(first, end, lines...)` for lines that together hold each index below `n` once, on any threads.
// host_views.hpp explains lines.
template <class Body, class... Iterators>
void for_all_lines(Count n, Count item_bytes, const Body& body, const Iterators&... iterators) {
  // A transposed view is walked in tiles, so that each of its cache lines is used up while it is in L1.
  constexpr Count kTileRows = 16;
  constexpr Count kTileColumns = 32;
  if constexpr (kThreadSafe && kHasViews<Iterators...>) {
    if (const Count row = transposed_row(iterators...); row > 2 * kTileColumns) {
      const Count across = divide_up(row, kTileColumns);
      const Count tiles = divide_up(n, kTileRows * row) * across;
      return for_chunks({tiles, /*size=*/16}, n * item_bytes, [=](const Range& range) {
        for (Count tile = range.first; tile < range.end; ++tile) {
          const Count column = tile % across * kTileColumns;
          const Count corner = tile / across * kTileRows * row + column;
          const Count width = smaller(kTileColumns, row - column);
          for (Count i = corner; i < smaller(corner + kTileRows * row, n); i += row) {
            for_lines(i, smaller(i + width, n), body, iterators...);
          }
        }
      });
    }
  }
  for_chunks(map_chunks(n, item_bytes), n * item_bytes,
             [=](const Range& range) { for_lines(range.first, range.end, body, iterators...); });
}

// Whether an output of `n` items should bypass the caches. An ordinary store first reads the cache line that it
// overwrites. That is a third of a copy's traffic, and it gains nothing if the output is too large to stay in a cache.
template <class Out>
KILN_INLINE bool should_stream(const Out& out, Count n) {
  constexpr Count kLargerThanCaches = 64 << 20;
  return out.contiguous() && n * kItemBytes<Out> >= kLargerThanCaches;
}

// Whether the two are plain arrays at one address. Its cache lines are then read in any case.
template <class Out, class In>
KILN_INLINE bool in_place(const Out& out, const In& in) {
  if constexpr (In::present) return out.contiguous() && in.contiguous() && (void*)out.address(0) == in.address(0);
  return false;
}

#ifdef __x86_64__
// The compilers' own header for these would double the time that a build takes.
using Vector = long long __attribute__((vector_size(16)));
KILN_INLINE void store_past_caches(Vector* to, Vector bytes) {
#ifdef __clang__
  __builtin_nontemporal_store(bytes, to);
#else
  __builtin_ia32_movntdq(to, bytes);
#endif
}
#endif

// Writes `item_at(i)` to out[i] for each i in [first, end), on this thread. `stream` comes from should_stream().
//
// To stream, it computes a piece of whole cache lines into a small array, and writes that with non-temporal stores. The
// items before the first whole line and after the last are stored as usual.
template <class Out, class ItemAt>
KILN_INLINE void fill(const Out& out, Count first, Count end, [[maybe_unused]] bool stream, const ItemAt& item_at) {
#ifdef __x86_64__
  using T = typename Out::Item;
  constexpr Count kLine = 64;
  if constexpr (kThreadSafe && sizeof(T) <= kLine) {
    if (out.contiguous()) {
      constexpr Count kPiece = 4 * kLine / widest(sizeof(T), kLine);
      alignas(kLine) T piece[kPiece];
      T* const items = out.address(0);
      const auto starts_line = [&](Count i) { return reinterpret_cast<unsigned long>(items + i) % kLine == 0; };
      for (Count i = first, count = 0; i < end; i += count) {
        const bool streamed = stream && starts_line(i) && end - i >= kPiece;
        count = streamed ? kPiece : stream && end - i > kPiece ? 1 : end - i;
        T* const to = streamed ? piece : items + i;
        each_of(0, count, [&](Count k) { to[k] = item_at(i + k); });
        if (!streamed) continue;
        for (unsigned v = 0; v < sizeof piece / sizeof(Vector); ++v) {
          store_past_caches((Vector*)(items + i) + v, ((const Vector*)piece)[v]);
        }
      }
      // Non-temporal stores are not ordered with the atomic one that tells another thread of them.
      if (stream) __builtin_ia32_sfence();
      return;
    }
  }
#endif
  each_of(first, end, [&](Count i) { out.store(i, item_at(i)); });
}

// Writes `item_at(i, inputs...)` to out[i] for each i below `n`, on any threads. In place of an input that has a view,
// `item_at` gets a line of it.
template <class Out, class ItemAt, class... Inputs>
void map(const Out& out, Count n, const ItemAt& item_at, const Inputs&... inputs) {
  const auto map_line = [=](Count first, Count end, const auto& to, const auto&... from) KILN_INLINE_LAMBDA {
    // Streaming makes a view's rows slower, unless they are very long.
    const bool is_long = !kHasViews<Out, Inputs...> || (end - first) * kItemBytes<Out> >= kChunkBytes / 4;
    const bool stream = should_stream(to, n) && is_long && !(in_place(to, from) || ...);
    fill(to, first, end, stream, [&](Count i) KILN_INLINE_LAMBDA { return item_at(i, from...); });
  };
  for_all_lines(n, (kItemBytes<Out> + ... + kItemBytes<Inputs>), map_line, out, inputs...);
}

}  // namespace kiln::host
