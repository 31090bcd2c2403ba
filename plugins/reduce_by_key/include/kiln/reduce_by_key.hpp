#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// For each run of `equal` neighbouring keys, writes its first key and the fold of its values, and writes the number of
// runs to *count_out. Either output may be a discard. If Kiln knows the length of an output, that need only hold an
// item for each run, and running out of it is a fault. Otherwise it must have room for `n` items.
inline void reduce_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out,
                          OutputArg values_out, OutputArg count_out, SizeArg n, OperatorArg op,
                          OperatorArg equal = KILN_EQUAL_TO) {
  on.run("reduce_by_key", keys_in, values_in, keys_out, values_out, count_out, n, op, equal);
}

}  // namespace kiln
