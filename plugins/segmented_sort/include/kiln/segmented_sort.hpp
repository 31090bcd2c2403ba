#pragma once

#include "kiln/kiln.hpp"
#include "kiln/segmented_reduce.hpp"

namespace kiln {

// A stable sort of items [begin[s], end[s]) for each s below `segments`, where `less(a, b)` says that a goes before b.
// Segments may leave gaps and come in any order, but not overlap. One that leaves the `n` items is a fault. The output
// may be the input, and is left alone where an item lies in no segment.
inline void segmented_sort(const Executor& on, InputArg keys_in, OutputArg keys_out, SizeArg n, SizeArg segments,
                           InputArg begin, InputArg end, OperatorArg less = KILN_LESS) {
  on.run("segmented_sort", keys_in, keys_out, n, less, Arg(), Arg(), segments, begin, end);
}

// The same, moving each key's value with it. Either output may be a discard.
inline void segmented_sort_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out,
                                  OutputArg values_out, SizeArg n, SizeArg segments, InputArg begin, InputArg end,
                                  OperatorArg less = KILN_LESS) {
  on.run("segmented_sort", keys_in, keys_out, n, less, values_in, values_out, segments, begin, end);
}

namespace detail {

inline void sort_axis(const Executor& on, const Arg& keys_in, const Arg& values_in, const Arg& keys_out,
                      const Arg& values_out, AxisShape shape, const Arg& less) {
  const AxisSizes sizes(shape, "sort_axis");
  on.run("segmented_sort", keys_in, keys_out, sizes.n, less, values_in, values_out, sizes.segments, Arg(), Arg(),
         shape.length, sizes.stride);
}

}  // namespace detail

// Sorts along the middle axis. Rows are {rows, columns}, and columns are {1, rows, columns}.
inline void sort_axis(const Executor& on, InputArg keys_in, OutputArg keys_out, AxisShape shape,
                      OperatorArg less = KILN_LESS) {
  detail::sort_axis(on, keys_in, Arg(), keys_out, Arg(), shape, less);
}

inline void sort_axis_by_key(const Executor& on, InputArg keys_in, InputArg values_in, OutputArg keys_out,
                             OutputArg values_out, AxisShape shape, OperatorArg less = KILN_LESS) {
  detail::sort_axis(on, keys_in, values_in, keys_out, values_out, shape, less);
}

}  // namespace kiln
