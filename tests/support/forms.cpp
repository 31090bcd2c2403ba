#include "support/forms.hpp"

#include "kiln/cpp/plugins.hpp"
#include "support/items.hpp"

namespace test {
namespace {

bool has(const kiln_parameter& parameter, std::uint32_t trait) { return (parameter.traits & trait) != 0; }

// Arrays lie far apart, so that no size makes them overlap.
void* address_of(std::size_t parameter) { return reinterpret_cast<void*>((parameter + 1) << 44); }

void with_forms(kiln_runtime* runtime, const std::string& algorithm, const Type& item, std::size_t most,
                const std::function<void(Form&)>& use) {
  kiln_algorithm_info info{};
  info.size = sizeof info;
  kiln::check(kiln_runtime_algorithm(runtime, algorithm.c_str(), &info));

  // Every subset of the optional parameters, as those to leave out.
  std::vector<Form::Parameters> omissions{0};
  Form::Parameters untried;
  for (std::size_t i = 0; i < info.parameter_count; ++i) {
    if (!has(info.parameters[i], KILN_PARAMETER_OPTIONAL)) continue;
    untried.set(i);
    for (Form::Parameters omitted : std::vector(omissions)) omissions.push_back(omitted.set(i));
  }
  std::ranges::stable_sort(omissions, {}, [](const Form::Parameters& omitted) { return omitted.count(); });

  std::size_t accepted = 0;
  std::string refusals;
  for (const Form::Parameters& omitted : omissions) {
    if (accepted == most || (accepted > 0 && (untried & ~omitted).none())) continue;
    try {
      Form form(info, omitted, item);
      use(form);
      untried &= omitted;
      ++accepted;
    } catch (const kiln::Error& error) {
      if (error.status() != KILN_ERROR_ARGUMENT) throw;
      refusals.append("\n").append(error.what());
    }
  }
  if (accepted == 0) throw kiln::Error(KILN_ERROR_ARGUMENT, "every form was refused:" + refusals);
}

}  // namespace

std::vector<std::string> all_algorithms(const kiln::Runtime& runtime) {
  std::vector<std::string> names;
  for (const kiln::PluginInfo& plugin : kiln::plugins(runtime)) {
    if (!plugin.error.empty()) throw std::runtime_error(plugin.error);
    names.insert(names.end(), plugin.algorithms.begin(), plugin.algorithms.end());
  }
  if (names.empty()) throw std::runtime_error("there are no plugins");
  return names;
}

Form::Form(const kiln_algorithm_info& algorithm, const Parameters& omitted, Type item)
    : table(algorithm.parameters, algorithm.parameter_count), omitted_(omitted), item_(std::move(item)) {
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (omitted[i]) {
      args.push_back(kiln_arg_none());
    } else if (table[i].role == KILN_ROLE_SIZE || table[i].role == KILN_ROLE_FLAG) {
      args.push_back(kiln_arg_integer(0));
    } else if (table[i].role == KILN_ROLE_OPERATOR) {
      args.push_back(kiln::Arg(operators_.emplace_back(operator_for(table[i]))));
    } else {
      args.push_back(kiln_arg_pointer(types_.emplace_back(type_of(table[i])).get(), address_of(i)));
    }
  }
}

std::vector<std::size_t> Form::sizes() const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (table[i].role == KILN_ROLE_SIZE && !omitted_[i]) found.push_back(i);
  }
  return found;
}

void Form::use_iterators() {
  for (std::size_t i = 0; i < table.size(); ++i) {
    const kiln_role role = table[i].role;
    if (omitted_[i] || (role != KILN_ROLE_INPUT && role != KILN_ROLE_UPDATE && role != KILN_ROLE_OUTPUT)) continue;
    const Iterator items = role == KILN_ROLE_OUTPUT ? Iterator::discard(type_of(table[i])) : Iterator::counting(0);
    args[i] = kiln::Arg(iterators_.emplace_back(items));
  }
}

const kiln_parameter* Form::find(const char* name) const {
  if (name == nullptr) return nullptr;
  const auto found = std::ranges::find(table, std::string_view(name), &kiln_parameter::name);
  return found != table.end() ? &*found : nullptr;
}

Type Form::type_of(const kiln_parameter& parameter) const {
  if (parameter.type != nullptr && !has(parameter, KILN_PARAMETER_FOLD)) {
    const kiln_parameter* const source = find(parameter.type);
    return source != nullptr ? type_of(*source) : Type::named(parameter.type);
  }
  const bool ranked = std::ranges::any_of(table, [&](const kiln_parameter& op) {
    return has(op, KILN_PARAMETER_NUMERIC) && find(op.arguments[0]) == &parameter;
  });
  if (!ranked && !has(parameter, KILN_PARAMETER_TYPED | KILN_PARAMETER_INTEGERS)) return item_;
  // Only numbers will do, so it gets one of the item's size, or else the widest.
  const bool fits = item_.size() == 1 || item_.size() == 2 || item_.size() == 4;
  return Type::named(fmt::format("int{}", fits ? 8 * item_.size() : 64));
}

// Most of these touch only the first byte of an item, so they suit any type.
Operator Form::operator_for(const kiln_parameter& parameter) const {
  if (has(parameter, KILN_PARAMETER_NUMERIC)) return KILN_LESS;
  std::vector<const kiln_parameter*> taken;  // null for a scalar
  for (const char* name : parameter.arguments) {
    const kiln_parameter* const source = find(name);
    if (name != nullptr && (source == nullptr || !omitted_[source - table.data()])) taken.push_back(source);
  }
  const auto byte = [](const char* name) { return fmt::format("*(unsigned char*)&{}", name); };
  const char* const first = taken.size() == 1 ? "x" : "a";
  const auto is_item = [&](const kiln_parameter* row) { return row != nullptr && type_of(*row) == type_of(parameter); };

  if (parameter.type == nullptr && !has(parameter, KILN_PARAMETER_FOLD)) {
    const bool updates = !taken.empty() && taken[0] != nullptr && taken[0]->role == KILN_ROLE_UPDATE;
    return Operator::expression(updates ? byte(first) + " += 1" : "(void)0");
  }
  if (has(parameter, KILN_PARAMETER_FOLD) || (taken.size() == 2 && std::ranges::all_of(taken, is_item))) {
    if (type_of(parameter).size() > 256) return Items::compose();
    return Operator::source(fmt::format("Result f(Result a, Result b) {{ {} += {}; return a; }}", byte("a"), byte("b")),
                            "f");
  }
  if (!taken.empty() && is_item(taken[0])) return Operator::expression(first);
  if (taken.empty() || find(parameter.type) != nullptr) return Operator::expression("{}");
  return Operator::expression(taken.size() == 1 ? byte("x") + " > 0" : byte("a") + " < " + byte("b"));
}

void with_each_form(kiln_runtime* runtime, const std::string& algorithm, const Type& item,
                    const std::function<void(Form&)>& use) {
  with_forms(runtime, algorithm, item, SIZE_MAX, use);
}

void with_fullest_form(kiln_runtime* runtime, const std::string& algorithm, const Type& item,
                       const std::function<void(Form&)>& use) {
  with_forms(runtime, algorithm, item, 1, use);
}

}  // namespace test
