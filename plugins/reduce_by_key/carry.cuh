// What the tiles of reduce_by_key pass through their look-back. A run's first key is its head.
#pragma once

#include "kiln/device/compact.cuh"

using namespace kiln;
using Key = arg::keys_in::Item;
using Value = arg::values_in::Item;
using constant::threads;

// What some items in a row pass on to the later ones.
struct Carry {
  // How many heads are among them. It is kept in halves, so that with a value of 4 bytes a Carry has 12, and fits one
  // word of a mailbox.
  KILN_INLINE Count heads() const { return Count(high) << 32 | low; }

  unsigned low, high;
  // The total of the run that is still open: the fold of the values from the last head on, or of them all if there is
  // no head.
  Value open;
};
static_assert(sizeof(Carry) == constant::carry_size);

using Tiles = OrderedTiles<Carry, threads, arg::n>;

// The Carry of the items of `a` and then those of `b`.
KILN_INLINE Carry join_carries(const Carry& a, const Carry& b, const arg::op& op) {
  const Count both = a.heads() + b.heads();
  return Carry{unsigned(both), unsigned(both >> 32), b.heads() > 0 ? b.open : op(a.open, b.open)};
}
