#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// Copies the items for which `keep` holds, in order, and writes how many to *count_out. The output may be the input.
// It needs room only for the kept items. If Kiln knows its length, running out of it is a fault.
inline void select(const Executor& on, InputArg in, OutputArg out, OutputArg count_out, SizeArg n, OperatorArg keep) {
  on.run("select", in, out, count_out, n, keep);
}

}  // namespace kiln
