#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// Copies the items for which `keep` holds, in order, and writes how many to *count_out. The output has room for `n`
// items, and may be the input.
inline void select(const Executor& on, InputArg in, OutputArg out, OutputArg count_out, SizeArg n, OperatorArg keep) {
  on.run("select", in, out, count_out, n, keep);
}

}  // namespace kiln
