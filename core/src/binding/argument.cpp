#include "binding/argument.hpp"

#include <cstring>

namespace kiln::core {

std::int64_t integer_in_value(const kiln_arg& arg) {
  if (arg.kind != KILN_ARG_VALUE || !(type_of(arg).is_integer() || type_of(arg).category == Category::boolean)) {
    fail(arg.kind == KILN_ARG_NONE ? KILN_ERROR_ARGUMENT : KILN_ERROR_TYPE, "it needs an integer, and was given {}",
         description_of(arg));
  }
  const Type& type = type_of(arg);
  std::uint64_t bits = 0;
  std::memcpy(&bits, &required(static_cast<const char*>(arg.address), "its value"), type.size);
  const std::size_t unused = type.category == Category::signed_integer ? 64 - 8 * type.size : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::string description_of(const kiln_arg& arg) {
  switch (arg.kind) {
    case KILN_ARG_POINTER: return "a pointer to " + describe(type_of(arg));
    case KILN_ARG_VALUE: return "a value of " + describe(type_of(arg));
    case KILN_ARG_INTEGER: return "an integer";
    case KILN_ARG_ITERATOR: return iterator_of(arg).code->description();
    case KILN_ARG_OPERATOR: return operator_of(arg).code->description();
    default: return "nothing";
  }
}

}  // namespace kiln::core
