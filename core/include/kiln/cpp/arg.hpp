// Arguments. Like a string_view, each borrows what it was made from, so use them as parameters and do not store them.
#pragma once

#include <concepts>
#include <optional>

#include "kiln/c/call.h"
#include "kiln/cpp/iterator.hpp"

namespace kiln {

// A count that lies in the target's memory, such as the one that `select` writes, and the most that it can be.
struct DeviceCount {
  TypedPointer count;
  std::int64_t bound;
};

// Any argument. Default-constructed, or from std::nullopt, it is an optional argument left out.
struct Arg : kiln_arg {
  Arg() : kiln_arg(kiln_arg_none()) {}
  Arg(std::nullopt_t) : Arg() {}
  Arg(const kiln_arg& plain) : kiln_arg(plain) {}
  Arg(const TypedPointer& items) : kiln_arg(kiln_arg_pointer(items.type.get(), items.address)) {}
  Arg(const Iterator& iterator) : kiln_arg(kiln_arg_iterator(iterator.get())) {}
  Arg(const DeviceCount& n) : kiln_arg(kiln_arg_device_count(n.count.type.get(), n.count.address, n.bound)) {}
  Arg(const Operator& op) : kiln_arg(kiln_arg_operator(op.get())) {}
  Arg(kiln_builtin kind) : kiln_arg(kiln_arg_builtin(kind)) {}
  Arg(const Value& value) : kiln_arg(value.type() ? kiln_arg_value(value.type().get(), value.data()) : Arg()) {}
  template <Described T>
  Arg(T* items) : kiln_arg(kiln_arg_pointer(type_of<T>().get(), items)) {}
  template <Described T>
    requires(!std::is_pointer_v<std::decay_t<T>>)
  Arg(const T& value) : kiln_arg(kiln_arg_value(type_of<T>().get(), &value)) {}
};

// The parameter types of an algorithm's typed call. Each admits only what suits its role.

struct InputArg : Arg {
  InputArg(const TypedPointer& items) : Arg(items) {}
  InputArg(const Iterator& iterator) : Arg(iterator) {}
  template <Described T>
  InputArg(T* items) : Arg(items) {}
};

struct OutputArg : Arg {
  OutputArg(const TypedPointer& items) : Arg(items) {}
  OutputArg(const Iterator& iterator) : Arg(iterator) {}
  template <Described T>
    requires(!std::is_const_v<T>)
  OutputArg(T* items) : Arg(items) {}
};

struct OperatorArg : Arg {
  OperatorArg(const Operator& op) : Arg(op) {}
  OperatorArg(kiln_builtin kind) : Arg(kind) {}
};

struct SizeArg : Arg {
  template <std::convertible_to<std::int64_t> Number>
  SizeArg(const Number& n) : Arg(kiln_arg_integer(static_cast<std::int64_t>(n))) {}
  SizeArg(std::int64_t n = 0) : Arg(kiln_arg_integer(n)) {}
  SizeArg(const DeviceCount& n) : Arg(n) {}
};

// A host value, a pointer to one in the target's memory, or nothing.
using InitialArg = Arg;

}  // namespace kiln
