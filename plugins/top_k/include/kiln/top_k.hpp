#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// Writes the first k keys of the stable sort in which `before(a, b)` says that a goes before b. By default those are
// the largest, largest first. If n is below k, the rest of each output is left alone. No output may overlap an input.
inline void top_k(const Executor& on, InputArg keys_in, OutputArg keys_out, SizeArg n, std::int64_t k,
                  OperatorArg before = KILN_GREATER) {
  on.run("top_k", keys_in, keys_out, n, k, before);
}

// The same, with the index of each chosen key, as any integer type that can hold n. `keys_out` may be a discard.
inline void top_k_with_indices(const Executor& on, InputArg keys_in, OutputArg keys_out, OutputArg indices_out,
                               SizeArg n, std::int64_t k, OperatorArg before = KILN_GREATER) {
  on.run("top_k", keys_in, keys_out, n, k, before, indices_out);
}

// The same, with the value of each chosen key.
inline void top_k_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out,
                         OutputArg values_out, SizeArg n, std::int64_t k, OperatorArg before = KILN_GREATER) {
  on.run("top_k", keys_in, keys_out, n, k, before, Arg(), values_in, values_out);
}

}  // namespace kiln
