#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// out[i] = init op in[0] op ... op in[i]. `out` may be `in`.
inline void inclusive_scan(const Executor& on, InputArg in, OutputArg out, SizeArg n, OperatorArg op,
                           InitialArg init = {}) {
  on.run("scan", in, out, n, op, init, false);
}

// out[i] = init op in[0] op ... op in[i - 1]. With no initial value, out[0] is left as it is. `out` may be `in`.
inline void exclusive_scan(const Executor& on, InputArg in, OutputArg out, SizeArg n, OperatorArg op,
                           InitialArg init = {}) {
  on.run("scan", in, out, n, op, init, true);
}

}  // namespace kiln
