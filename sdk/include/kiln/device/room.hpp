// Outputs that may be shorter than their extent (AtMost), on both targets.
//
// If such an output has a known length, each store checks that it stays inside. These functions make one check for many
// stores. That keeps the checks out of a loop, and lets the stores vanish altogether if the output is a discard.
#pragma once

#include "kiln/jit/arg.hpp"

namespace kiln {

// Reports a fault unless `out` has `end` items, and returns it as an output whose stores check no more.
template <int P, class State, class T, int K, bool Present>
KILN_INLINE const auto& with_room(const IteratorArg<P, State, T, K, Present, true>& out, Count end) {
  out.check_room(end);
  return reinterpret_cast<const IteratorArg<P, State, T, K, Present, false>&>(out);
}
// Any other output is long enough.
template <class Out>
KILN_INLINE const Out& with_room(const Out& out, Count) {
  return out;
}

// Calls `body(outputs...)`, which writes at most `most` items to each of these AtMost outputs. If they all have room
// for that many, it gets them without their checks.
template <class Body, class... Outputs>
KILN_INLINE auto writing_at_most(Count most, Body body, const Outputs&... outputs) {
  if ((outputs.has_room(most) && ...)) return body(with_room(outputs, most)...);
  return body(outputs...);
}

}  // namespace kiln
