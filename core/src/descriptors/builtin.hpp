// Which built-in operators have a meaning for which types.
#pragma once

#include <span>

#include "descriptors/type.hpp"
#include "kiln/c/operator.h"

namespace kiln::core {

// Its name in <functional>, and in kiln/jit/builtins.hpp.
const char* builtin_name(kiln_builtin kind);
bool builtin_commutes(kiln_builtin kind);

struct BuiltinSignature {
  TypeRef operand;  // what every argument is converted to
  TypeRef result;
  bool in_128_bits =
      false;  // the arguments are instead converted to __int128, as no other type holds them or the result
};

// `wanted` is the type that the result ends in, or null. Integer arithmetic that could wrap is done as wide as that is.
BuiltinSignature builtin_signature(kiln_builtin kind, std::span<const TypeRef> arguments, const TypeRef& wanted);

}  // namespace kiln::core
