#pragma once

#include "binding/operands.hpp"

namespace kiln::core {

// The type that a fold accumulates in, given the operands that convert to or from it. Null if none has a type.
//
// It is the operator's declared type. With none, it holds every value of the inputs and the initial value, is at least
// float32 for 16-bit floats, and may be widened by the outputs. An operator on untyped pointers cannot follow a wider
// type, so it keeps the initial value's, or else the input's.
TypeRef accumulator_of(const OperatorCode* op, std::span<const Operand* const> operands);

}  // namespace kiln::core
