#pragma once

#include <algorithm>

#include "kiln/kiln.hpp"
#include "kiln/segmented_reduce.hpp"

namespace kiln {

// What the calls below write beside the keys. Give any of them, but `values_in` only together with `values_out`. An
// index counts from the start of its segment.
struct TopKColumns {
  Arg indices_out{};
  Arg values_in{};
  Arg values_out{};
};

// For each s below `segments`, writes the first k keys of the stable sort of items [begin[s], end[s]) to
// keys_out[s * k] and on. `before(a, b)` says that a goes before b, so by default they are the largest. A segment that
// is shorter than k leaves the rest of its places alone. Segments may overlap, leave gaps and come in any order. One
// that leaves the `n` items is a fault. No output may overlap an input.
inline void segmented_top_k(const Executor& on, InputArg keys_in, OutputArg keys_out, std::int64_t n, SizeArg segments,
                            InputArg begin, InputArg end, std::int64_t k, OperatorArg before = KILN_GREATER,
                            const TopKColumns& columns = {}) {
  on.run("segmented_top_k", keys_in, keys_out, segments, k, begin, end, before, columns.indices_out, columns.values_in,
         columns.values_out, Arg(), Arg(), n);
}

// Chooses along the middle axis, into outputs of the shape {outer, k, inner}. Rows are {rows, columns}.
inline void top_k_axis(const Executor& on, InputArg keys_in, OutputArg keys_out, AxisShape shape, std::int64_t k,
                       OperatorArg before = KILN_GREATER, const TopKColumns& columns = {}) {
  std::int64_t segments = 0;
  if (shape.outer < 0 || shape.inner < 0 || __builtin_mul_overflow(shape.outer, shape.inner, &segments)) {
    throw Error(KILN_ERROR_ARGUMENT, "top_k_axis: the shape is negative or too large");
  }
  // The stride is given even where it is 1, so that the build does not depend on the shape.
  on.run("segmented_top_k", keys_in, keys_out, segments, k, Arg(), Arg(), before, columns.indices_out,
         columns.values_in, columns.values_out, shape.length, std::max<std::int64_t>(shape.inner, 1));
}

}  // namespace kiln
