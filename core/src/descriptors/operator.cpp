#include "descriptors/operator.hpp"

#include <cstring>
#include <ranges>

#include "base/error.hpp"
#include "descriptors/builtin.hpp"
#include "descriptors/conversion.hpp"
#include "descriptors/flags.hpp"
#include "descriptors/locality.hpp"

namespace kiln::core {
namespace {

LinkInput link_input(const kiln_code& code) {
  if (code.format != KILN_LTOIR && code.format != KILN_PTX) fail(KILN_ERROR_ARGUMENT, "code is neither LTO-IR nor PTX");
  if (code.data == nullptr || code.size == 0) fail(KILN_ERROR_ARGUMENT, "the compiled code is empty");
  if (code.size > KILN_MAX_SOURCE_SIZE) {
    fail(KILN_ERROR_LIMIT, "the compiled code exceeds the limit of {} MiB", KILN_MAX_SOURCE_SIZE >> 20);
  }
  return {code.format, std::string(static_cast<const char*>(code.data), code.size)};
}

OperatorCode start(OperatorForm form, std::string name, const kiln_operator_options& options) {
  OperatorCode code;
  code.form = form;
  code.name = std::move(name);
  if (options.type != nullptr) code.type = &item_type(options.type, "the operator's type");
  if (options.state_type != nullptr) code.state_type = &item_type(options.state_type, "the state's type");
  if (options.state != nullptr && !code.state_type) fail(KILN_ERROR_ARGUMENT, "the operator's state has no type");
  code.commutes = (options.traits & KILN_OPERATOR_COMMUTES) != 0;
  code.declared_local = (options.traits & KILN_OPERATOR_LOCAL) != 0;
  code.reads_only = (options.traits & KILN_OPERATOR_READS_ONLY) != 0;
  for (const kiln_code& input : required(options.link_inputs, options.link_input_count, "link_inputs")) {
    code.link_inputs.push_back(link_input(input));
  }
  return code;
}

void read_text(OperatorCode& code, std::string_view text, std::string_view function,
               const kiln_operator_options& options) {
  Flags flags(required(options.flags, options.flag_count, "flags"));
  if (flags.definitions.find(function) != std::string::npos) function = {};
  code.snapshot = take_snapshot(text, code.name, flags.include_folders, function);
  code.snapshot.macros.merge(flags.macros);
  code.free_of_pointers = free_of_pointers(tokenize(text)) &&
                          flags.definitions.find_first_of("&*>") == std::string::npos &&
                          !(code.state_type && code.state_type->holds_pointer);
  code.definitions = std::move(flags.definitions);
  code.flags = std::move(flags.others);
}

kiln_operator with_code(OperatorCode code, const void* state) {
  kiln_operator op;
  op.state.resize(code.state_size());
  if (state != nullptr) std::memcpy(&op.state[code.user_state_offset()], state, code.state_type->size);
  op.code = finish(std::move(code));
  return op;
}

}  // namespace

std::string OperatorCode::description() const {
  const std::string_view text = snapshot.text;
  switch (form) {
    case OperatorForm::builtin: return "the built-in " + name;
    case OperatorForm::expression: {
      const std::string_view body = text.substr(text.find('\n') + 1);
      return fmt::format("the expression '{:.60}' ({})", body.substr(0, body.find('\n')), hash.tag());
    }
    default: return fmt::format("the function {} ({})", name, hash.tag());
  }
}

TypeRef OperatorCode::result_type(std::span<const TypeRef> arguments) const {
  const TypeRef own = form == OperatorForm::builtin ? builtin_signature(builtin, arguments).result : nullptr;
  return type ? type : own;
}

void OperatorUse::check() const {
  if (code->form == OperatorForm::builtin) {
    if (!result) fail(KILN_ERROR_TYPE, "a built-in operator only returns a value, and here that would be lost");
    check_convertible(*builtin_signature(code->builtin, arguments).result, code->type ? *code->type : *result);
  }
  if (code->type && result) check_convertible(*code->type, *result);
}

Hash OperatorUse::hash() const {
  Hasher hasher(code->hash, result ? result->hash : Hash(), updates, sorts);
  for (const TypeRef& argument : arguments) hasher.add(argument->hash);
  return hasher.result();
}

Ref<OperatorCode> finish(OperatorCode code) {
  // The headers' names, which hash their text, stand in the snapshot's text.
  Hasher hasher(code.form, code.name, code.snapshot.text, code.definitions, code.commutes, code.declared_local,
                code.reads_only, code.type ? code.type->hash : Hash(), code.state_type ? code.state_type->hash : Hash(),
                code.flags.size());
  for (const std::string& flag : code.flags) hasher.add(flag);
  for (const LinkInput& input : code.link_inputs) hasher.add(Hasher(input.format, input.bytes).result());
  code.hash = hasher.result();
  return share(std::move(code));
}

OperatorRef builtin_operator(kiln_builtin kind, const kiln_operator_options& options) {
  OperatorCode code = start(OperatorForm::builtin, builtin_name(kind), options);
  if (code.state_type) fail(KILN_ERROR_ARGUMENT, "a built-in operator has no state");
  code.builtin = kind;
  code.commutes |= builtin_commutes(kind);
  return share(with_code(std::move(code), nullptr));
}

OperatorRef expression_operator(std::string_view expression, const kiln_operator_options& options) {
  OperatorCode code = start(OperatorForm::expression, "expression", options);
  if (expression.find_first_not_of(" \t\r\n;") == std::string_view::npos) {
    fail(KILN_ERROR_ARGUMENT, "the expression is empty");
  }
  read_text(code, expression, {}, options);
  return share(with_code(std::move(code), options.state));
}

OperatorRef source_operator(std::string_view source, const std::string& name, const kiln_operator_options& options) {
  std::string_view last;
  for (const auto part : std::views::split(std::string_view(name), std::string_view("::"))) {
    last = {part.begin(), part.end()};
    check_identifier(last, "the function's name");
  }
  check_identifier(last, "the function's name");
  OperatorCode code = start(OperatorForm::source, name, options);
  read_text(code, source, last, options);
  return share(with_code(std::move(code), options.state));
}

OperatorRef compiled_operator(const kiln_code& compiled, const std::string& name,
                              const kiln_operator_options& options) {
  check_identifier(name, "the function's name");
  OperatorCode code = start(OperatorForm::compiled, name, options);
  code.link_inputs.push_back(link_input(compiled));
  return share(with_code(std::move(code), options.state));
}

OperatorRef function_operator(void (*function)(), const kiln_operator_options& options) {
  if (function == nullptr) fail(KILN_ERROR_ARGUMENT, "the function is NULL");
  kiln_operator op = with_code(start(OperatorForm::function, "of the host", options), options.state);
  std::memcpy(op.state.data(), &function, sizeof function);
  return share(std::move(op));
}

OperatorRef with_state(const kiln_operator& op, const Type& state_type, const void* state) {
  const TypeRef& own = op.code->state_type;
  if (!own || *own != state_type) {
    fail(KILN_ERROR_TYPE, "the operator's state is {}, not {}", own ? describe(*own) : "nothing", describe(state_type));
  }
  kiln_operator copy = op;
  std::memcpy(&copy.state[op.code->user_state_offset()], &required(static_cast<const char*>(state), "state"),
              own->size);
  return share(std::move(copy));
}

}  // namespace kiln::core
