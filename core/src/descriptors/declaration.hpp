// What an operator's text shows about its signature, without a compiler.
#pragma once

#include <span>

#include "descriptors/operator.hpp"
#include "descriptors/tokens.hpp"

namespace kiln::core {

// The scalar or vector type that these words spell in an operator, such as `unsigned long` or `std::int32_t`, or null.
TypeRef spelled_type(std::span<const Token> words);

// The type that a source function returns, or points to last if it returns void. Null if that is not a scalar or a
// vector, or if its overloads differ.
TypeRef spelled_result(const OperatorCode& code);

// Whether a source function may take `void*`, and so not notice which type it is given. It errs towards "yes".
bool may_take_void_pointers(const OperatorCode& code);

// Whether an expression or a source function surely leaves its one argument as it is. It errs towards "no".
bool leaves_item_alone(const OperatorCode& code, const Type& item);

// The same, for one field of that argument.
bool leaves_field_alone(const OperatorCode& code, const Type& item, std::string_view field);

}  // namespace kiln::core
