#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// For each i in order, writes op(in[i], rank) for every rank from 0 to counts[i] - 1. It writes the sum of the counts
// to *count_out. `out` has room for `capacity` items. A larger sum is a fault, and so is a negative count.
inline void expand(const Executor& on, InputArg in, InputArg counts, OutputArg out, OutputArg count_out, SizeArg n,
                   SizeArg capacity, OperatorArg op) {
  on.run("expand", in, counts, out, count_out, n, capacity, op);
}

// The same, where each copy is the item itself.
inline void expand(const Executor& on, InputArg in, InputArg counts, OutputArg out, OutputArg count_out, SizeArg n,
                   SizeArg capacity) {
  static const Operator item_itself = Operator::expression("a");
  expand(on, in, counts, out, count_out, n, capacity, item_itself);
}

}  // namespace kiln
