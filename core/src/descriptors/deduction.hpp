#pragma once

#include <span>

#include "descriptors/operator.hpp"

namespace kiln::core {

// The type that an expression operator yields for these arguments, by C++'s rules. It is null where the text uses more
// than arithmetic, fields, subscripts, casts and the math functions. Whoever relies on it has the compiler confirm it.
TypeRef deduce_result(const OperatorCode& expression, std::span<const TypeRef> arguments);

}  // namespace kiln::core
