// Reading a caller's kiln_arg. These are on the launch path: they allocate only to fail.
#pragma once

#include <span>

#include "base/error.hpp"
#include "descriptors/iterator.hpp"
#include "kiln/c/call.h"
#include "loader/algorithm.hpp"

namespace kiln::core {

// The arguments of one call. Those left off the end are absent.
struct Arguments {
  std::span<const kiln_arg> given;

  const kiln_arg& operator[](std::size_t index) const {
    static constexpr kiln_arg kAbsent{};
    return index < given.size() ? given[index] : kAbsent;
  }
  void check_count(const Algorithm& algorithm) const {
    if (given.size() > algorithm.parameters.size()) {
      fail(KILN_ERROR_ARGUMENT, "it takes {} arguments, and was given {}", algorithm.parameters.size(), given.size());
    }
  }
};

inline const Type& type_of(const kiln_arg& arg) {
  return required(static_cast<const Type*>(arg.descriptor), "its type");
}
inline const kiln_iterator& iterator_of(const kiln_arg& arg) {
  return required(static_cast<const kiln_iterator*>(arg.descriptor), "the iterator");
}
inline const kiln_operator& operator_of(const kiln_arg& arg) {
  return required(static_cast<const kiln_operator*>(arg.descriptor), "the operator");
}

// The number of items of a pointer or an iterator, where Kiln knows it.
inline std::optional<std::int64_t> length_of(const kiln_arg& arg) {
  if (arg.kind == KILN_ARG_ITERATOR) return iterator_of(arg).footprint.length();
  return arg.kind == KILN_ARG_POINTER && arg.integer < 0 ? std::optional(~arg.integer) : std::nullopt;
}

// Whether the kernels are told the argument's length, and so are built to check their indices against it.
inline bool is_bounded(const kiln_parameter& parameter, const kiln_arg& arg) {
  return has_trait(parameter, KILN_PARAMETER_INDEXED | KILN_PARAMETER_AT_MOST) && parameter.role <= KILN_ROLE_UPDATE &&
         length_of(arg);
}

// Whether one plan takes arguments of both known and unknown length for this parameter, although it is built for one.
inline bool takes_either_length(const kiln_parameter& parameter) {
  return has_trait(parameter, KILN_PARAMETER_AT_MOST) && !has_trait(parameter, KILN_PARAMETER_INDEXED);
}

// The integer or bool of this type, which lies in host memory.
__int128_t read_integer(const Type& type, const void* address);

// The value of a size or a flag: an integer, or a value of an integer type.
std::int64_t integer_in_value(const kiln_arg& arg);
inline std::int64_t integer_of(const kiln_arg& arg) {
  return arg.kind == KILN_ARG_INTEGER ? arg.integer : integer_in_value(arg);
}

inline Hash identity_of_items(Hash code, bool bounded) { return {code.low, code.high + (bounded ? 1 : 0)}; }

// All that a plan depends on. Two arguments with the same identity can use the same plan.
[[gnu::always_inline]] inline Hash identity_of(const kiln_parameter& parameter, const kiln_arg& arg) {
  if (arg.kind == KILN_ARG_NONE) return {};
  if (parameter.role == KILN_ROLE_SIZE && arg.kind != KILN_ARG_DEVICE_COUNT) {
    return {parameter.traits & KILN_PARAMETER_OPTIONAL, 0};
  }
  if (parameter.role == KILN_ROLE_FLAG) return {static_cast<std::uint64_t>(integer_of(arg)), 0};
  const auto of_items = [&](Hash code) { return identity_of_items(code, is_bounded(parameter, arg)); };
  switch (arg.kind) {
    case KILN_ARG_POINTER: return of_items(pointer_hash(type_of(arg)));
    case KILN_ARG_VALUE: return type_of(arg).hash;
    case KILN_ARG_INTEGER: return {1, 0};
    case KILN_ARG_ITERATOR: return of_items(iterator_of(arg).code->hash);
    case KILN_ARG_OPERATOR: return operator_of(arg).code->hash;
    case KILN_ARG_DEVICE_COUNT: return {~type_of(arg).hash.low, type_of(arg).hash.high};
    case KILN_ARG_INFERRED_SIZE: return {2, 0};
    default: fail(KILN_ERROR_ARGUMENT, "its kind is not a kiln_arg_kind");
  }
}

std::string description_of(const kiln_arg& arg);
inline std::string description_of(const kiln_parameter& parameter, const kiln_arg& arg) {
  const bool length_matters = is_bounded(parameter, arg) && !takes_either_length(parameter);
  return description_of(arg) + (length_matters ? " of known length" : "");
}

// Runs `body`, and names the parameter in any error.
template <class Body>
auto for_parameter(const kiln_parameter& parameter, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.status(), "parameter '{}': {}", parameter.name, error.what());
  }
}

}  // namespace kiln::core
