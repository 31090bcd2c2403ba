// Which built-in operators have a meaning for which types.
#pragma once

#include <span>

#include "descriptors/type.hpp"
#include "kiln/c/operator.h"

namespace kiln::core {

// Its name in <functional>, and in kiln/jit/builtins.hpp.
const char* builtin_name(kiln_builtin kind);
bool builtin_commutes(kiln_builtin kind);
// Whether its result may lie outside the range of its arguments' type.
bool builtin_can_wrap(kiln_builtin kind);

struct BuiltinSignature {
  TypeRef operand;  // what every argument is converted to
  TypeRef result;
  // The arguments are instead converted to __int128, as no other type holds them or the result.
  bool in_128_bits = false;
};

// `wanted` is the type that the result ends in, or null. Integer arithmetic that could wrap is done as wide as that is.
BuiltinSignature builtin_signature(kiln_builtin kind, std::span<const TypeRef> arguments, const TypeRef& wanted);

// The type in which its results reach an output transform that stores `stored`.
TypeRef unwrapped_result(kiln_builtin kind, std::span<const TypeRef> arguments, const TypeRef& stored);

}  // namespace kiln::core
