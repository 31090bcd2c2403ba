// Which types convert to which, and what they have in common.
#pragma once

#include "descriptors/type.hpp"

namespace kiln::core {

// Numbers convert as in C++, except from complex to real. Vectors convert lane by lane. Other types are only
// themselves.
void check_convertible(const Type& from, const Type& to);

// std::common_type, extended to 16-bit floats, complex numbers and vectors. Null if there is none.
TypeRef common_type(const TypeRef& a, const TypeRef& b);

}  // namespace kiln::core
