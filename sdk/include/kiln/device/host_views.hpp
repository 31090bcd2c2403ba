// For host variants: fast loops over strided views.
//
// A view finds an item's address by dividing its index by each extent. Along the fastest axis, though, the address
// only grows by a stride. So a loop is cut into *lines*, which are ranges of indices that stay in one row of each view:
//
//   a view with rows of 6   | 0 1 2 3 4 5 | 6 7 8 9 10 11 |
//   one with rows of 4      | 0 1 2 3 | 4 5 6 7 | 8 9 10 11 |
//   lines                   | 0 1 2 3 | 4 5 | 6 7 | 8 9 10 11 |
//
// A line also stands for an iterator within one of those. If all the strides are the items' sizes, it is *dense*, and a
// loop over it is vectorised as one over a pointer is. For iterators with no view, all of this compiles to nothing.
#pragma once

#include "kiln/device/host_chunks.hpp"
#include "kiln/jit/arg.hpp"
#include "kiln/jit/host_traits.hpp"
#include "kiln/jit/strided.hpp"

namespace kiln::host {

template <class... Iterators>
constexpr bool kHasViews = (!same<typename ViewsIn<Iterators>::type, ViewList<>> || ...);

// A fold or a scan takes a shorter line item by item, which is faster.
constexpr Count kShortestLine = 16;

// One view within the state of an iterator.
template <class Where>
struct ViewIn {
  using Kind = jit::Strided<char, Where::rank>;

  KILN_INLINE jit::StridedHead& head() const { return *reinterpret_cast<jit::StridedHead*>(state); }
  KILN_INLINE jit::Axis& axis(int a) const { return reinterpret_cast<jit::Axis*>(&head() + 1)[a]; }
  KILN_INLINE const char* address(Count i) const { return Kind::address(state, i); }
  KILN_INLINE Count left_in_row(Count i) const { return head().axes == 1 ? kEndless : Kind::left_in_row(state, i); }
  // Whether each item of a row has a cache line of its own, and shares that with the next row's.
  KILN_INLINE bool transposed() const {
    constexpr Count kCacheLine = 64;
    return Where::rank > 1 && head().axes > 1 && __builtin_llabs(axis(0).stride) >= kCacheLine &&
           __builtin_llabs(axis(1).stride) < kCacheLine;
  }

  static constexpr Count offset = Where::offset;
  static constexpr Count item_size = Where::item_size;
  char* state;
};

// Calls `visit(view)` for each ViewIn of `items`. The caller may change the views of a copy that it owns.
template <class It, class Visit>
KILN_INLINE void for_views(const It& items, const Visit& visit) {
  const auto visit_at = [&]<class Where>(Where)
                            KILN_INLINE_LAMBDA { visit(ViewIn<Where>{(char*)&items + Where::offset}); };
  ViewsIn<It>::type::for_each(visit_at);
}

// The end of the line that has the index `i`.
template <class... Iterators>
KILN_INLINE Count line_end(Count i, const Iterators&... iterators) {
  Count left = kEndless;
  (for_views(iterators, [&](auto view) KILN_INLINE_LAMBDA { left = smaller(left, view.left_in_row(i)); }), ...);
  return i + left;
}

// The line of `whole` that has the index `i`. Its items keep their indices. An iterator with no view is its own line.
template <bool Dense, int P, class State, class T, int K, bool Present, bool Limited>
KILN_INLINE auto line_of(const IteratorArg<P, State, T, K, Present, Limited>& whole, Count i) {
  if constexpr (kHasViews<IteratorArg<P, State, T, K, Present, Limited>>) {
    IteratorArg<line_parameter(P, Dense), State, T, K, Present, Limited> line{whole.state};
    for_views(whole, [&](auto view) KILN_INLINE_LAMBDA {
      const decltype(view) own{(char*)&line + view.offset};
      own.head().address = view.address(i) - i * view.axis(0).stride;
    });
    return line;
  } else {
    return whole;
  }
}
template <bool Dense, class Other>
KILN_INLINE Other line_of(const Other& whole, Count) {
  return whole;
}

// Whether `It` is a line that is not dense. Vectors would have to be put together from its single items.
template <class It>
constexpr bool kSparseLine = false;
template <int P, class State, class T, int K, bool Present, bool Limited>
constexpr bool kSparseLine<IteratorArg<P, State, T, K, Present, Limited>> =
    P >= line_parameter(0, false) && P < line_parameter(0, true);

template <class... Iterators>
KILN_INLINE bool has_dense_lines(const Iterators&... iterators) {
  bool dense = true;
  (for_views(iterators, [&](auto view) KILN_INLINE_LAMBDA { dense &= view.axis(0).stride == view.item_size; }), ...);
  return dense;
}

// Calls `body(lines...)` with the lines that have the index `i`.
template <class Body, class... Iterators>
KILN_INLINE auto with_lines(Count i, const Body& body, const Iterators&... iterators) {
  return has_dense_lines(iterators...) ? body(line_of<true>(iterators, i)...) : body(line_of<false>(iterators, i)...);
}

// Calls `body(first, end, lines...)` for each line of the indices [first, end), in order.
template <class Body, class... Iterators>
KILN_INLINE void for_lines(Count first, Count end, const Body& body, const Iterators&... iterators) {
  if constexpr (!kHasViews<Iterators...>) {
    body(first, end, iterators...);
  } else {
    for (Count stop = first; first < end; first = stop) {
      stop = smaller(end, line_end(first, iterators...));
      const auto take = [&](const auto&... lines) KILN_INLINE_LAMBDA { body(first, stop, lines...); };
      with_lines(first, take, iterators...);
    }
  }
}

// The length of the rows of a transposed view, or 0 if there is none.
template <class... Iterators>
KILN_INLINE Count transposed_row(const Iterators&... iterators) {
  Count row = 0;
  const auto look_at = [&](auto view) KILN_INLINE_LAMBDA { row = view.transposed() ? view.axis(0).extent : row; };
  (for_views(iterators, look_at), ...);
  return row;
}

// If `items` is made of views alone, and all are transposed matrices of one shape with these `columns`, or stacks of
// such, this gives a matrix's rows. Otherwise it gives 0.
template <class It>
Count transposed_rows(const It& items, Count columns) {
  Count rows = ViewsIn<It>::complete ? -1 : 0;
  for_views(items, [&](auto view) {
    const bool fits = view.transposed() && view.head().index == 0 && view.axis(0).extent == columns;
    rows = fits && (rows < 0 || rows == view.axis(1).extent) ? view.axis(1).extent : 0;
  });
  return larger(rows, 0);
}

// Swaps the rows and the columns of such matrices.
template <class It>
void transpose(It& items) {
  for_views(items, [](auto view) {
    const jit::Axis row = view.axis(0);
    view.axis(0) = view.axis(1);
    view.axis(1) = row;
    view.head().outer_strides |= static_cast<unsigned>(row.stride);
  });
}

}  // namespace kiln::host
