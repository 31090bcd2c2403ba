#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// For each group of keys that are equivalent under `less`, wherever they lie, writes its first key and the fold of its
// values, and writes the number of groups to *count_out. The groups come out sorted. An output needs room for `n`
// items, unless it is bounded, and then for the groups. Either may be its input, or a discard.
inline void group_by(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out, OutputArg values_out,
                     OutputArg count_out, SizeArg n, OperatorArg op, OperatorArg less = KILN_LESS) {
  on.run("group_by", keys_in, values_in, keys_out, values_out, count_out, n, op, less);
}

}  // namespace kiln
