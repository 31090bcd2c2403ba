#include "cache/difference.hpp"

#include <map>

namespace kiln::core {
namespace {

std::string contrast(const std::string& here, const std::string& there) {
  return fmt::format("{} here, but {} there", here, there);
}

std::string name_of(const TypeRef& type) { return type ? describe(*type) : "none"; }

bool same(const TypeRef& a, const TypeRef& b) { return a && b ? *a == *b : a == b; }

std::string contrast_types(const TypeRef& here, const TypeRef& there) {
  if (name_of(here) != name_of(there)) return contrast(name_of(here), name_of(there));
  return name_of(here) + " has another layout there";
}

std::string contrast_operators(const OperatorCode& here, const OperatorCode& there) {
  const bool same_text = here.snapshot.text == there.snapshot.text;
  if (here.form != there.form || here.name != there.name || (here.form == OperatorForm::expression && !same_text)) {
    return contrast(here.description(), there.description());
  }
  if (!same(here.type, there.type)) return "the operator's declared type is " + contrast_types(here.type, there.type);
  if (!same(here.state_type, there.state_type)) {
    return "the operator's state is " + contrast_types(here.state_type, there.state_type);
  }
  if (!same_text) return fmt::format("the source or the headers of the function {} differ", here.name);
  if (here.definitions != there.definitions || here.flags != there.flags) return "the operator's flags differ";
  return "the operator's traits or its compiled code differ";
}

std::string name_of(const IteratorCode& code) {
  if (code.is_pointer()) return "contiguous " + name_of(code.type);
  if (code.kind == "Strided") return fmt::format("a strided view of {} with rank {}", name_of(code.type), code.variant);
  return fmt::format("a {} iterator of {}", code.kind, name_of(code.type));
}

std::string contrast_iterators(const IteratorCode& here, const IteratorCode& there) {
  if (here.kind == there.kind && here.parts.size() == there.parts.size() &&
      here.operators.size() == there.operators.size()) {
    for (std::size_t i = 0; i < here.parts.size(); ++i) {
      if (here.parts[i]->hash == there.parts[i]->hash) continue;
      return fmt::format("in {} its {} iterator, {}",
                         here.parts.size() > 1 ? fmt::format("part {} of", i + 1) : "the base of", here.kind,
                         contrast_iterators(*here.parts[i], *there.parts[i]));
    }
    for (std::size_t i = 0; i < here.operators.size(); ++i) {
      const OperatorCode& mine = *here.operators[i].code;
      const OperatorCode& theirs = *there.operators[i].code;
      if (mine.hash == theirs.hash) continue;
      return fmt::format("in its {} iterator, {}", here.kind, contrast_operators(mine, theirs));
    }
  }
  if (name_of(here) != name_of(there)) return contrast(name_of(here), name_of(there));
  if (!same(here.type, there.type)) return contrast_types(here.type, there.type);
  return name_of(here) + " is made in another way there";
}

std::string name_of(const kiln_arg& arg) {
  switch (arg.kind) {
    case KILN_ARG_NONE: return "left out";
    case KILN_ARG_POINTER: return "contiguous " + describe(type_of(arg));
    case KILN_ARG_ITERATOR: return name_of(*iterator_of(arg).code);
    // A record holds the value of a flag, and 0 for any other integer.
    case KILN_ARG_INTEGER: return arg.integer != 0 ? std::to_string(arg.integer) : "0 or a plain integer";
    default: return description_of(arg);
  }
}

// Equal for arguments that make the same build.
Hash identity(const kiln_arg& arg) {
  constexpr kiln_parameter kOperand = [] {
    kiln_parameter operand{};
    operand.role = KILN_ROLE_INPUT;
    operand.traits = KILN_PARAMETER_INDEXED;  // A record has a length only where that matters.
    return operand;
  }();
  return arg.kind == KILN_ARG_INTEGER ? Hasher(arg.integer).result() : identity_of(kOperand, arg);
}

std::string contrast_arguments(const kiln_arg& here, const kiln_arg& there) {
  if (here.kind == there.kind && length_of(here).has_value() != length_of(there).has_value()) {
    return length_of(here) ? contrast("its length is known", "not") : contrast("its length is unknown", "known");
  }
  if (here.kind == there.kind && here.kind == KILN_ARG_ITERATOR) {
    return contrast_iterators(*iterator_of(here).code, *iterator_of(there).code);
  }
  if (here.kind == there.kind && here.kind == KILN_ARG_OPERATOR) {
    return contrast_operators(*operator_of(here).code, *operator_of(there).code);
  }
  if (name_of(here) == name_of(there)) return name_of(here) + " has another layout there";
  return contrast(name_of(here), name_of(there));
}

}  // namespace

std::vector<std::string> differences(const RecordedCall& here, const RecordedCall& there) {
  std::map<std::string, std::pair<kiln_arg, kiln_arg>> by_name;
  for (const auto& [name, arg] : here.arguments()) by_name[name].first = arg;
  for (const auto& [name, arg] : there.arguments()) by_name[name].second = arg;
  std::vector<std::string> sentences;
  for (const auto& [name, args] : by_name) {
    if (identity(args.first) == identity(args.second)) continue;
    sentences.push_back(fmt::format("parameter '{}': {}", name, contrast_arguments(args.first, args.second)));
  }
  return sentences;
}

}  // namespace kiln::core
