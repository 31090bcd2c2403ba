// The laws that an operator obeys, as far as its declaration or its text shows them. These functions err towards "no".
#pragma once

#include "descriptors/operator.hpp"

namespace kiln::core {

// Whether its operands may be swapped. Those of a built-in minimum of floats may not, since it keeps the first of two
// zeros.
bool commutes_exactly(const OperatorUse& use);

// Whether it works on integers alone, or is a built-in minimum or maximum. One that the user wrote does not count,
// since `a > b ? a : b` is not associative where there is a NaN.
bool never_rounds(const OperatorUse& use);

// Whether it never rounds, and is plainly associative too.
bool associates_exactly(const OperatorUse& use);

// Whether it is the built-in sum, or the expression `a + b`.
bool only_adds(const OperatorUse& use);

// Whether it is an expression with no branch, division or load, which a compiler vectorises if `a` and `b` are numbers.
bool is_plain_arithmetic(const OperatorUse& use);

// Whether it only adds, and its two arguments and its result are of one integer type of up to 8 bytes.
bool adds_integers(const OperatorUse& use);

// A sort's comparator that orders its keys by the values of their numbers. kiln/jit/rank.hpp maps such keys to
// integers.
struct NumericOrder {
  std::size_t bits = 0;  // of all the numbers in a key, or 0 if the comparator is not known to be such an order
  bool descending = false;
  bool tells_keys_apart = false;  // Equivalent keys have the same bytes.

  bool has_ranks() const { return bits > 0 && bits <= 64; }
};
NumericOrder numeric_order(const OperatorUse& use);

// Refuses any other comparator, and keys that hold anything but numbers.
void check_numeric_order(const OperatorUse& use);

}  // namespace kiln::core
