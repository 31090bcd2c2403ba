#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// For each run of `equal` neighbouring keys, writes its first key and its length, and writes the number of runs to
// *count_out. An output needs room for `n` items, unless it is bounded, and then for the runs. Either may be a discard.
inline void run_length_encode(const Executor& on, InputArg keys_in, OutputArg keys_out, OutputArg lengths_out,
                              OutputArg count_out, SizeArg n, OperatorArg equal = KILN_EQUAL_TO) {
  on.run("run_length_encode", keys_in, keys_out, lengths_out, count_out, n, equal);
}

}  // namespace kiln
