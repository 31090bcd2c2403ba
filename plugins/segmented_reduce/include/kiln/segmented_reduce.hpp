#pragma once

#include <algorithm>

#include "kiln/kiln.hpp"

namespace kiln {

// out[s] = init op in[begin[s]] op ... op in[end[s] - 1], for each s below `segments`. Segments may overlap, leave gaps
// and come in any order. One with end <= begin gives the initial value, or leaves out[s] alone if there is none.
// Where Kiln knows the length of `in`, a segment that leaves it is a fault.
// `longest` is a bound on their lengths, which saves small calls a kernel. A wrong one costs only speed.
inline void segmented_reduce(const Executor& on, InputArg in, OutputArg out, SizeArg segments, InputArg begin,
                             InputArg end, OperatorArg op, InitialArg init = {},
                             std::optional<std::int64_t> longest = {}) {
  on.run("segmented_reduce", in, out, segments, begin, end, op, init, Arg(), Arg(), longest ? Arg(*longest) : Arg());
}

// The input is an array of this shape, last index fastest.
struct AxisShape {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner = 1;
};

namespace detail {

// The sizes of a call that writes each item along an axis.
struct AxisSizes {
  AxisSizes(AxisShape shape, const char* function) : stride(std::max<std::int64_t>(shape.inner, 1)) {
    if (shape.outer < 0 || shape.length < 0 || shape.inner < 0 ||
        __builtin_mul_overflow(shape.outer, shape.inner, &segments) ||
        __builtin_mul_overflow(segments, shape.length, &n)) {
      throw Error(KILN_ERROR_ARGUMENT, std::string(function) + ": the shape is negative or too large");
    }
  }

  std::int64_t n = 0;
  std::int64_t segments = 0;
  std::int64_t stride;  // It is given even where it is 1, so that the build does not depend on the shape.
};

}  // namespace detail

// Reduces along the middle axis, into outer * inner items. Rows are {rows, columns}, and columns are {1, rows,
// columns}.
inline void reduce_axis(const Executor& on, InputArg in, OutputArg out, AxisShape shape, OperatorArg op,
                        InitialArg init = {}) {
  std::int64_t segments = 0;
  if (shape.outer < 0 || shape.inner < 0 || __builtin_mul_overflow(shape.outer, shape.inner, &segments)) {
    throw Error(KILN_ERROR_ARGUMENT, "reduce_axis: the shape is negative or too large");
  }
  // The stride is given even where it is 1, so that the build does not depend on the shape.
  on.run("segmented_reduce", in, out, segments, Arg(), Arg(), op, init, shape.length,
         std::max<std::int64_t>(shape.inner, 1));
}

}  // namespace kiln
