#include "operators.hpp"

#include <algorithm>
#include <array>

namespace kiln::conformance {
namespace {

// An argument is skipped if its type comes from a parameter that is left out.
bool is_passed(const Form& form, const char* type) {
  const auto source = form.find(type);
  if (!source) return type != nullptr;
  const char* converted = form.table[*source].type;
  return converted != nullptr ? is_passed(form, converted) : !form.omitted[*source];
}

const char* expression_for(const Form& form, const kiln_parameter& parameter) {
  // The infinite dihedral group: associative, and yet every item and its place show in the result.
  if ((parameter.traits & KILN_PARAMETER_FOLD) != 0) return "(long long)a & 1 ? a - b : a + b";
  // Unequal items are equivalent, so that stability shows.
  if ((parameter.traits & KILN_PARAMETER_ORDERING) != 0) return "(long long)a / 2 < (long long)b / 2";

  const auto arity = std::ranges::count_if(parameter.arguments, [&](const char* t) { return is_passed(form, t); });
  const auto by_arity = [&](const std::array<const char*, 3>& choices) { return choices[std::min<long>(arity, 2)]; };
  if (parameter.type == nullptr) {
    const auto first = form.find(parameter.arguments[0]);
    const bool updates = first && form.table[*first].role == KILN_ROLE_UPDATE && !form.omitted[*first];
    return updates ? by_arity({"", "x += 1", "a += b"}) : "(void)0";
  }
  if (std::string_view(parameter.type) == "bool") {
    return by_arity({"true", "(long long)x % 3 != 0", "(long long)a / 2 == (long long)b / 2"});
  }
  // No larger than the items, in case the result is an index.
  return by_arity({"0", "(long long)x / 2", "((long long)a + 2 * (long long)b) / 3"});
}

}  // namespace

Operator operator_for(const Form& form, const kiln_parameter& parameter) {
  if ((parameter.traits & KILN_PARAMETER_NUMERIC) != 0) return KILN_GREATER;
  return Operator::expression(expression_for(form, parameter));
}

}  // namespace kiln::conformance
