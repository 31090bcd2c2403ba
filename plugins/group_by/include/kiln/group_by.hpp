#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// For each group of keys that are equivalent under `less`, wherever they lie, writes its first key and the fold of its
// values, and writes the number of groups to *count_out. The groups come out sorted. Either output may be its input, or
// a discard. If Kiln knows the length of an output, that need only hold an item for each group, and running out of it
// is a fault. Otherwise it must have room for `n` items.
inline void group_by(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out, OutputArg values_out,
                     OutputArg count_out, SizeArg n, OperatorArg op, OperatorArg less = KILN_LESS) {
  on.run("group_by", keys_in, values_in, keys_out, values_out, count_out, n, op, less);
}

}  // namespace kiln
