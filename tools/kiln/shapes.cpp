#include "shapes.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace kiln::cli {
namespace {

bool has(const kiln_parameter& parameter, std::uint32_t trait) { return (parameter.traits & trait) != 0; }

bool holds_items(const kiln_parameter& parameter) { return parameter.role <= KILN_ROLE_VALUE; }

// A kernel unit sees an operator's traits and not its code, so any code will do.
const Operator& stand_in(bool commutes) {
  static const std::array operators{Operator::expression("{}"), Operator::expression("{}", {.commutes = true})};
  return operators.at(commutes ? 1 : 0);
}

// A plugin may have other kernels for an order that maps its keys to ranks.
const Operator& numeric_order() {
  static const Operator less(KILN_LESS);
  return less;
}

// It lives for ever, so arguments may borrow it.
const kiln_type* type_named(const char* name) {
  static std::map<std::string, Type> types;
  return types.try_emplace(name, Type::named(name)).first->second.get();
}

// The types of one call.
struct Types {
  const kiln_type* first;
  const kiln_type* second;
  const kiln_type* integer;
};

class Table {
 public:
  explicit Table(const kiln_algorithm_info& algorithm) : rows(algorithm.parameters, algorithm.parameter_count) {}

  // What one call may pass for the parameter.
  std::vector<kiln_arg> choices(const kiln_parameter& parameter, const Types& types) const {
    if (parameter.role == KILN_ROLE_FLAG) return {kiln_arg_integer(0), kiln_arg_integer(1)};
    std::vector<kiln_arg> all;
    if (holds_items(parameter)) all.push_back(kiln_arg_pointer(type_for(parameter, types), nullptr));
    if (parameter.role == KILN_ROLE_SIZE) all.push_back(kiln_arg_integer(0));
    if (parameter.role == KILN_ROLE_OPERATOR && !has(parameter, KILN_PARAMETER_NUMERIC))
      all.push_back(Arg(stand_in(false)));
    if (has(parameter, KILN_PARAMETER_ORDERING)) all.push_back(Arg(numeric_order()));
    if (has(parameter, KILN_PARAMETER_FOLD)) all.push_back(Arg(stand_in(true)));
    if (has(parameter, KILN_PARAMETER_OPTIONAL)) all.push_back(kiln_arg_none());
    return all;
  }

  std::span<const kiln_parameter> rows;

 private:
  // The parameter whose type this one takes, directly or not. Its own type is then free, or else a scalar's name.
  const kiln_parameter& root_of(const kiln_parameter& parameter) const {
    if (parameter.type == nullptr || has(parameter, KILN_PARAMETER_FOLD)) return parameter;
    const auto named = std::ranges::find(rows, std::string_view(parameter.type), &kiln_parameter::name);
    return named != rows.end() ? root_of(*named) : parameter;
  }

  bool is_free(const kiln_parameter& parameter) const {
    const kiln_parameter& root = root_of(parameter);
    return holds_items(parameter) && !has(root, KILN_PARAMETER_INTEGERS) &&
           (root.type == nullptr || has(root, KILN_PARAMETER_FOLD));
  }

  const kiln_type* type_for(const kiln_parameter& parameter, const Types& types) const {
    const kiln_parameter& root = root_of(parameter);
    if (has(parameter, KILN_PARAMETER_INTEGERS) || has(root, KILN_PARAMETER_INTEGERS)) return types.integer;
    if (!is_free(parameter)) return type_named(root.type);
    const auto first = std::ranges::find_if(rows, [&](const kiln_parameter& row) { return is_free(row); });
    return &root_of(*first) == &root ? types.first : types.second;
  }
};

// Appends every way to complete `call`.
void complete(const Table& table, const Types& types, std::vector<kiln_arg>& call,
              std::vector<std::vector<kiln_arg>>& calls) {
  if (call.size() == table.rows.size()) return calls.push_back(call);
  for (const kiln_arg& choice : table.choices(table.rows[call.size()], types)) {
    call.push_back(choice);
    complete(table, types, call, calls);
    call.pop_back();
  }
}

}  // namespace

std::vector<std::string> common_item_types(const kiln_algorithm_info& algorithm) {
  std::vector<std::string> names{"int8", "int16", "int32", "int64"};
  const auto typed = [](const kiln_parameter& row) { return has(row, KILN_PARAMETER_TYPED); };
  if (std::ranges::any_of(Table(algorithm).rows, typed)) {
    names.insert(names.end(), {"uint8", "uint16", "uint32", "uint64", "float16", "bfloat16", "float32", "float64"});
  }
  return names;
}

std::vector<std::vector<kiln_arg>> common_calls(const kiln_algorithm_info& algorithm, const Type& item) {
  const kiln_type* const int32 = kiln_type_scalar(KILN_INT32);
  const kiln_type* const int64 = kiln_type_scalar(KILN_INT64);
  std::vector<std::vector<kiln_arg>> calls;
  std::vector<kiln_arg> call;
  for (const kiln_type* second : {item.get(), int32, int64}) {
    for (const kiln_type* integer : {int32, int64})
      complete(Table(algorithm), {item.get(), second, integer}, call, calls);
  }
  return calls;
}

}  // namespace kiln::cli
