#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// For each run of `equal` neighbouring keys, writes its first key and its length, and writes the number of runs to
// *count_out. Either output may be a discard. If Kiln knows the length of an output, that need only hold an item for
// each run, and running out of it is a fault. Otherwise it must have room for `n` items.
inline void run_length_encode(const Executor& on, InputArg keys_in, OutputArg keys_out, OutputArg lengths_out,
                              OutputArg count_out, SizeArg n, OperatorArg equal = KILN_EQUAL_TO) {
  on.run("run_length_encode", keys_in, keys_out, lengths_out, count_out, n, equal);
}

}  // namespace kiln
