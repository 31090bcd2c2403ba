#include "binding/accumulator.hpp"

#include <algorithm>
#include <array>

#include "descriptors/builtin.hpp"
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

// Code that takes `void*` was written for one of the operands' types. The initial value names it, unless that is a
// stray literal such as `0`.
TypeRef untyped_accumulator(const OperatorCode& op, const std::vector<const Operand*>& candidates) {
  TypeRef type = type_of(candidates.front());
  const bool is_alone =
      std::ranges::count_if(candidates, [&](const Operand* other) { return *type_of(other) == *type; }) == 1;
  if (is_alone && candidates.size() > 1 && candidates.front()->parameter->role == KILN_ROLE_VALUE) {
    fail(KILN_ERROR_TYPE, "Kiln cannot tell whether {} takes {} or {}: declare the operator's type", op.description(),
         type->name, type_of(candidates[1])->name);
  }
  return type;
}

// Widens a total of integers that could wrap, or lose a fraction, although the output could take it.
TypeRef unwrapped(const TypeRef& type, const OperatorCode& op, const Operand& output) {
  const bool is_builtin = op.form == OperatorForm::builtin;
  if (is_builtin && !builtin_can_wrap(op.builtin)) return type;
  const bool is_transform = !output.iterator->type;
  const auto number = [](const TypeRef& item) { return item->kind == TypeKind::vector ? item->element : item; };
  const Category ends_in = number(type_of(&output))->category;
  if (number(type)->is_integer() && (ends_in == Category::real || ends_in == Category::complex)) {
    if (is_builtin && op.builtin == KILN_PLUS && type->is_integer() && !is_transform) return int128_type(type);
    if (TypeRef floating = common_type(type, type_of(&output))) return floating;
  }
  return is_transform ? promoted_integer(type) : type;
}

}  // namespace

TypeRef accumulator_of(const OperatorCode* op, std::span<const Operand* const> operands) {
  if (op != nullptr && op->type) return op->type;
  const auto candidates = typed(operands, {KILN_ROLE_VALUE, KILN_ROLE_INPUT, KILN_ROLE_UPDATE, KILN_ROLE_OUTPUT});
  if (candidates.empty()) return op != nullptr ? op->pointee(2) : nullptr;
  const auto read = typed(operands, {KILN_ROLE_INPUT, KILN_ROLE_UPDATE, KILN_ROLE_VALUE});
  TypeRef type = type_of(read.empty() ? candidates.front() : read.front());
  if (op != nullptr) {
    if (TypeRef declared = op->declared_result(std::array{type, type})) return declared;
    if (op->form >= OperatorForm::compiled || op->takes_untyped_pointers()) return untyped_accumulator(*op, candidates);
  }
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
    if (op != nullptr && !type->is_int128()) type = unwrapped(type, *op, *output);
  }
  return without_halves(type);
}

}  // namespace kiln::core
