#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// out[i] = op(in[i]). `out` may be `in`.
inline void transform(const Executor& on, InputArg in, OutputArg out, SizeArg n, OperatorArg op) {
  on.run("transform", in, out, n, op);
}

// out[i] = op(in[i], in2[i]). `out` may be either input.
inline void transform(const Executor& on, InputArg in, InputArg in2, OutputArg out, SizeArg n, OperatorArg op) {
  on.run("transform", in, out, n, op, in2);
}

}  // namespace kiln
