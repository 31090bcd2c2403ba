// What a host variant knows of its arguments at compile time, beyond their types. Core specialises these for the types
// in kiln::arg. It also defines kiln::host::kThreadSafe, which kiln/device/host_chunks.hpp explains.
#pragma once

namespace kiln::host {

// Swapping the operator's operands changes no bit of its result, but for which of two NaNs it passes on.
template <class Op>
constexpr bool kCommutes = false;

// A long fold with the operator loses no accuracy, so it needs no tree: its result has only integers, or it is a
// built-in minimum or maximum.
template <class Op>
constexpr bool kNeverRounds = false;

// Core knows that every grouping of the operands gives the same bits. It does not for a user's operator on integers,
// which may be a product in fixed point, or may check for overflow.
template <class Op>
constexpr bool kAssociates = false;

// Core knows that the operator only adds its operands.
template <class Op>
constexpr bool kAdds = false;

// The operator has no branch, division or load. So on numbers, a whole vector of calls costs about as much as one.
template <class Op>
constexpr bool kPlainArithmetic = false;

// Every item of the input is the same.
template <class In>
constexpr bool kUniform = false;

// Where a strided view's state lies in that of an iterator, the axes that it has room for, and its items' size.
template <int Offset, int Rank, int ItemSize>
struct ViewAt {
  static constexpr int offset = Offset;
  static constexpr int rank = Rank;
  static constexpr int item_size = ItemSize;
};

template <class... Views>
struct ViewList {
  template <class Visit>
  static __attribute__((always_inline)) void for_each(const Visit& visit) {
    (visit(Views{}), ...);
  }
};

// The views whose item i is behind the iterator's item i. kiln/device/host_views.hpp uses them.
template <class It>
struct ViewsIn {
  using type = ViewList<>;
  // Whether the items depend on their index through those alone, and not also through a pointer, say.
  static constexpr bool complete = false;
};

// The number under which the link functions reach one row of the views of a parameter. In a `dense` row, the items lie
// side by side.
constexpr int line_parameter(int parameter, bool dense) { return parameter + (dense ? 200 : 100); }

}  // namespace kiln::host
