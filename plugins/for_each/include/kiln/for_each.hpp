#pragma once

#include "kiln/kiln.hpp"

namespace kiln {

// Calls op(items[i]) once for each i below n, in no set order. The operator may change the item, if it can be written.
inline void for_each(const Executor& on, InputArg items, SizeArg n, OperatorArg op) {
  on.run("for_each", items, n, op);
}

}  // namespace kiln
