#pragma once

#include "kiln/kiln.hpp"
#include "kiln/segmented_reduce.hpp"

namespace kiln {

// How each segment is scanned. The initial values are arguments of the call, and must last as long as it does.
struct SegmentedScanOptions {
  InitialArg init = {};  // folded in before the first item of every segment
  Arg inits = {};        // an array or iterator with one for each segment, in place of `init`
  // Each result leaves out the item at its own place. That needs an initial value.
  bool exclusive = false;
  // Each segment is scanned from its last item to its first. The running total is still the operator's first argument.
  bool reverse = false;
};

// out[i] = init op in[begin[s]] op ... op in[i], for each item of each segment s below `segments`. Segments may leave
// gaps and come in any order, but not overlap. One that leaves the `n` items is a fault. `out` may be `in`, and is left
// alone where an item lies in no segment.
inline void segmented_scan(const Executor& on, InputArg in, OutputArg out, SizeArg n, SizeArg segments, InputArg begin,
                           InputArg end, OperatorArg op, const SegmentedScanOptions& options = {}) {
  on.run("segmented_scan", in, out, n, op, segments, begin, end, Arg(), Arg(), options.init, options.inits,
         options.exclusive, options.reverse);
}

// Scans along the middle axis. Rows are {rows, columns}, and columns are {1, rows, columns}. `inits` has the shape
// [outer, inner].
inline void scan_axis(const Executor& on, InputArg in, OutputArg out, AxisShape shape, OperatorArg op,
                      const SegmentedScanOptions& options = {}) {
  const detail::AxisSizes sizes(shape, "scan_axis");
  on.run("segmented_scan", in, out, sizes.n, op, sizes.segments, Arg(), Arg(), shape.length, sizes.stride, options.init,
         options.inits, options.exclusive, options.reverse);
}

}  // namespace kiln
