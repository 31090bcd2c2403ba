#include "binding/argument.hpp"

#include <cstring>

namespace kiln::core {

__int128_t read_integer(const Type& type, const void* address) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, address, type.size);
  if (type.category != Category::signed_integer) return bits;
  const std::size_t unused = 64 - 8 * type.size;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::int64_t integer_in_value(const kiln_arg& arg) {
  if (arg.kind != KILN_ARG_VALUE || !(type_of(arg).is_integer() || type_of(arg).category == Category::boolean)) {
    fail(arg.kind == KILN_ARG_NONE ? KILN_ERROR_ARGUMENT : KILN_ERROR_TYPE, "it needs an integer, and was given {}",
         description_of(arg));
  }
  return static_cast<std::int64_t>(
      read_integer(type_of(arg), &required(static_cast<const char*>(arg.address), "its value")));
}

std::string description_of(const kiln_arg& arg) {
  switch (arg.kind) {
    case KILN_ARG_POINTER: return "a pointer to " + describe(type_of(arg));
    case KILN_ARG_VALUE: return "a value of " + describe(type_of(arg));
    case KILN_ARG_INTEGER: return "an integer";
    case KILN_ARG_ITERATOR: return iterator_of(arg).code->description();
    case KILN_ARG_OPERATOR: return operator_of(arg).code->description();
    case KILN_ARG_DEVICE_COUNT: return fmt::format("a count of {} on the device", describe(type_of(arg)));
    case KILN_ARG_INFERRED_SIZE: return "an inferred size";
    default: return "nothing";
  }
}

}  // namespace kiln::core
