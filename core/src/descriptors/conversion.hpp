// Which types convert to which, and which type loses nothing of two others. Vectors go lane by lane throughout.
#pragma once

#include "descriptors/type.hpp"

namespace kiln::core {

// Numbers convert to each other, except from complex to real. Other types are only themselves.
void check_convertible(const Type& from, const Type& to);

// Whether every value of `narrow` is a value of `wide`.
bool holds(const Type& wide, const Type& narrow);

// The smallest type that holds both, as NumPy promotes, or null if they are not numbers alike. Where no type holds
// both, a 64-bit integer with a float gives float64 or complex128, and uint64 with a signed integer gives the 64-bit
// integer that is signed as `a` is.
TypeRef common_type(const TypeRef& a, const TypeRef& b);

// Whether they are uint64 and a signed integer, which no type holds together.
bool signs_conflict(const Type& a, const Type& b);

// The type to compute in when values of `type` end in `output`: wider if the output has room for more, but never one
// that loses a value of `type`.
TypeRef widened_for(const TypeRef& type, const TypeRef& output);

// float32 for a 16-bit float, and any other type as it is.
TypeRef without_halves(const TypeRef& type);

// int32 for a narrower integer, as in C++'s arithmetic. Any other type stays.
TypeRef promoted_integer(const TypeRef& type);

}  // namespace kiln::core
