#include "descriptors/operator.hpp"

#include <array>

#include "api/handles.hpp"
#include "base/sized.hpp"

using namespace kiln::core;

namespace {

kiln_operator_options or_defaults(const kiln_operator_options* options) {
  return options != nullptr ? read_sized(*options, "options") : kiln_operator_options{};
}

}  // namespace

kiln_status kiln_operator_builtin(kiln_builtin kind, const kiln_operator_options* options, const kiln_operator** out) {
  return hand_over(out, [&] { return builtin_operator(kind, or_defaults(options)); });
}

const kiln_operator* kiln_operator_plain(kiln_builtin kind) {
  static const auto all = [] {
    std::array<const kiln_operator*, KILN_MAXIMUM + 1> operators{};
    for (std::size_t i = 0; i < operators.size(); ++i)
      kiln_operator_builtin(static_cast<kiln_builtin>(i), nullptr, &operators[i]);
    return operators;
  }();
  return static_cast<unsigned>(kind) < all.size() ? all[kind] : nullptr;
}

kiln_status kiln_operator_expression(const char* expression, const kiln_operator_options* options,
                                     const kiln_operator** out) {
  return hand_over(out, [&] { return expression_operator(&required(expression, "expression"), or_defaults(options)); });
}

kiln_status kiln_operator_source(const char* source, const char* name, const kiln_operator_options* options,
                                 const kiln_operator** out) {
  return hand_over(
      out, [&] { return source_operator(&required(source, "source"), &required(name, "name"), or_defaults(options)); });
}

kiln_status kiln_operator_compiled(kiln_code code, const char* name, const kiln_operator_options* options,
                                   const kiln_operator** out) {
  return hand_over(out, [&] { return compiled_operator(code, &required(name, "name"), or_defaults(options)); });
}

kiln_status kiln_operator_function(void (*function)(), const kiln_operator_options* options,
                                   const kiln_operator** out) {
  return hand_over(out, [&] { return function_operator(function, or_defaults(options)); });
}

kiln_status kiln_operator_with_state(const kiln_operator* op, const kiln_type* state_type, const void* state,
                                     const kiln_operator** out) {
  return hand_over(out, [&] { return with_state(required(op, "op"), required(state_type, "state_type"), state); });
}

void kiln_operator_retain(const kiln_operator* op) { retain(op); }
void kiln_operator_release(const kiln_operator* op) { release(op); }
