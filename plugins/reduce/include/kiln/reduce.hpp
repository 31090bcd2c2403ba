#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// *out = init op in[0] op ... op in[n - 1]. With no items and no initial value, it writes nothing.
inline void reduce(const Executor& on, InputArg in, OutputArg out, SizeArg n, OperatorArg op, InitialArg init = {}) {
  on.run("reduce", in, out, n, op, init);
}

}  // namespace kiln
