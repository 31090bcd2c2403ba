#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// Copies the items for which `keep` holds, in order, and writes how many to *count_out. The output may be the input. If
// Kiln knows the length of the output, that need only hold the kept items, and running out of it is a fault. Otherwise
// it must have room for `n` items.
inline void select(const Executor& on, InputArg in, OutputArg out, OutputArg count_out, SizeArg n, OperatorArg keep) {
  on.run("select", in, out, count_out, n, keep);
}

// The same for the items whose flag in `mask` is true. A flag is a bool, or a number that is true unless it is 0.
inline void select_by_mask(const Executor& on, InputArg in, InputArg mask, OutputArg out, OutputArg count_out,
                           SizeArg n) {
  on.run("select", in, out, count_out, n, Arg(), mask);
}

}  // namespace kiln
