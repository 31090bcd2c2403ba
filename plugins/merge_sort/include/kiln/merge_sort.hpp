#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// A stable sort, where `less(a, b)` says that a goes before b. The output may be the input.
inline void merge_sort(const Executor& on, InputArg keys_in, OutputArg keys_out, SizeArg n,
                       OperatorArg less = KILN_LESS) {
  on.run("merge_sort", keys_in, keys_out, n, less);
}

// The same, moving each key's value with it. Either output may be a discard.
inline void merge_sort_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out,
                              OutputArg values_out, SizeArg n, OperatorArg less = KILN_LESS) {
  on.run("merge_sort", keys_in, keys_out, n, less, values_in, values_out);
}

}  // namespace kiln
