#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// Keeps each key that is not `equal` to the one before it, and writes how many to *count_out. The output may be the
// input, or a discard. If Kiln knows the length of the output, that need only hold the kept keys, and running out of it
// is a fault. Otherwise it must have room for `n` items.
inline void unique(const Executor& on, InputArg keys_in, OutputArg keys_out, OutputArg count_out, SizeArg n,
                   OperatorArg equal = KILN_EQUAL_TO) {
  on.run("unique", keys_in, keys_out, count_out, n, equal);
}

// The same, keeping each kept key's value too.
inline void unique_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out,
                          OutputArg values_out, OutputArg count_out, SizeArg n, OperatorArg equal = KILN_EQUAL_TO) {
  on.run("unique", keys_in, keys_out, count_out, n, equal, values_in, values_out);
}

}  // namespace kiln
