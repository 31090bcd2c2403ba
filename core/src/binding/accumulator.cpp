#include "binding/accumulator.hpp"

#include <algorithm>

#include "descriptors/conversion.hpp"

namespace kiln::core {
namespace {

// Those of the operands that have one of these roles, and a type of their own.
std::vector<const Operand*> typed(std::span<const Operand* const> operands, std::initializer_list<kiln_role> roles) {
  std::vector<const Operand*> found;
  for (const kiln_role role : roles) {
    for (const Operand* operand : operands) {
      const bool has_type = operand->iterator && operand->iterator->stored_type() && !operand->plain_number;
      if (operand->parameter->role == role && has_type) found.push_back(operand);
    }
  }
  return found;
}

TypeRef type_of(const Operand* operand) { return operand->iterator->stored_type(); }

}  // namespace

TypeRef accumulator_of(const OperatorCode* op, std::span<const Operand* const> operands) {
  if (op != nullptr && op->declared_result(2)) return op->declared_result(2);
  const auto candidates = typed(operands, {KILN_ROLE_VALUE, KILN_ROLE_INPUT, KILN_ROLE_UPDATE, KILN_ROLE_OUTPUT});
  if (candidates.empty()) return nullptr;
  if (op != nullptr && op->takes_untyped_pointers()) return type_of(candidates.front());

  const auto read = typed(operands, {KILN_ROLE_INPUT, KILN_ROLE_UPDATE, KILN_ROLE_VALUE});
  TypeRef type = type_of(read.empty() ? candidates.front() : read.front());
  for (const Operand* operand : read) {
    // The input's sign wins over that of a host value, which each launch then checks to fit.
    if (signs_conflict(*type, *type_of(operand)) && !(operand->host_value && type->is_integer())) {
      fail(KILN_ERROR_TYPE, "no type holds both {} and the {} of '{}'; declare the operator's type", type->name,
           type_of(operand)->name, operand->parameter->name);
    }
    type = common_type(type, type_of(operand));
    // Items that are not numbers convert only to themselves, so the odd one out is refused when it is settled.
    if (!type) return type_of(candidates.front());
  }
  for (const Operand* output : typed(operands, {KILN_ROLE_OUTPUT})) {
    const auto is_held = [&](const Operand* operand) { return holds(*type_of(output), *type_of(operand)); };
    const bool takes_over = std::ranges::all_of(read, is_held) && !holds(*type, *type_of(output));
    type = takes_over ? type_of(output) : widened_for(type, type_of(output));
  }
  return without_halves(type);
}

}  // namespace kiln::core
