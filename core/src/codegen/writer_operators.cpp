// Each use of an operator becomes a namespace with a struct `Code`, whose `call` takes the state and the arguments.
#include <algorithm>
#include <map>
#include <utility>

#include "codegen/writer.hpp"
#include "descriptors/builtin.hpp"
#include "descriptors/tokens.hpp"

namespace kiln::core {
namespace {

std::string argument_name(const OperatorUse& use, std::size_t index) {
  return core::argument_name(use.arguments.size(), index);
}

// `format` applied to each argument's name, after the state if there is one.
std::string argument_list(const OperatorUse& use, fmt::format_string<std::string> format) {
  std::vector<std::string> list;
  if (use.code->state_type) list.push_back(fmt::format(format, std::string("state")));
  for (std::size_t i = 0; i < use.arguments.size(); ++i) list.push_back(fmt::format(format, argument_name(use, i)));
  return fmt::to_string(fmt::join(list, ", "));
}

// What the user's code returns, before it is converted to what the caller wants.
const Type* own_result(const OperatorUse& use) {
  if (!use.result || use.code->type) return (use.result ? use.code->type : nullptr).get();
  const TypeRef pointee = use.code->pointee(use.arguments.size());
  const bool numbers = pointee && pointee->kind == TypeKind::scalar && use.result->kind == TypeKind::scalar;
  return (numbers ? pointee : use.result).get();
}

void collect_structs(const Type* type, std::map<std::string, const Type*>& named) {
  if (type == nullptr) return;
  if (type->kind == TypeKind::structure && !named.emplace(type->name, type).second) return;
  collect_structs(type->element.get(), named);
  for (const TypeField& field : type->fields) collect_structs(field.type.get(), named);
}

}  // namespace

std::string Writer::call(const OperatorUse& use) {
  const OperatorCode& code = *use.code;
  const std::string space = "kiln_user::op_" + use.hash().tag();
  if (!first_time(space)) return space + "::Code";

  std::string parameters = "const char* kiln_state";
  std::string names = "kiln_state";
  for (std::size_t i = 0; i < use.arguments.size(); ++i) {
    parameters += fmt::format(", {}{}& {}", use.updates && i == 0 ? "" : "const ", type(use.arguments[i].get()),
                              argument_name(use, i));
    names += ", " + argument_name(use, i);
  }
  std::string body;
  if (code.state_type) {
    body = fmt::format("const auto& state = ::kiln::jit::at<{}>(kiln_state, {}); ", type(code.state_type.get()),
                       code.user_state_offset());
  }
  switch (code.form) {
    case OperatorForm::builtin: body += builtin_body(use); break;
    case OperatorForm::expression: body += expression_body(use, space); break;
    case OperatorForm::source: body += source_body(use, space); break;
    default: body += compiled_body(use, space);
  }
  const std::string own = type(own_result(use));
  const std::string result = type(use.result.get());
  line("namespace {} {{\nstruct Code {{", space);
  line("  static KILN_INLINE {} own({}) {{ {} }}", own, parameters, body);
  const std::string inner = fmt::format("{}own({})", code.negated ? "!" : "", names);
  line("  static KILN_INLINE {} call({}) {{ return {}; }}\n}};\n}}", result, parameters,
       use.result ? fmt::format("::kiln::jit::convert<{}>({})", result, inner) : inner);

  for (const LinkInput& input : code.link_inputs) {
    if (target_ == KILN_TARGET_HOST) fail(KILN_ERROR_UNSUPPORTED, "LTO-IR and PTX do not run on the host target");
    if (first_time(hash_bytes(input.bytes).hex())) unit_.link_inputs.push_back(input);
  }
  return space + "::Code";
}

std::string Writer::builtin_body(const OperatorUse& use) {
  include("builtins.hpp");
  const BuiltinSignature signature = builtin_signature(use.code->builtin, use.arguments, own_result(use));
  const std::string operand = type((signature.in_128_bits ? int128_type(signature.operand) : signature.operand).get());
  std::vector<std::string> arguments;
  for (std::size_t i = 0; i < use.arguments.size(); ++i) {
    const std::string name = argument_name(use, i);
    arguments.push_back(type(use.arguments[i].get()) == operand ? name
                                                                : fmt::format("static_cast<{}>({})", operand, name));
  }
  return fmt::format("return ::kiln::jit::convert<{}>(::kiln::jit::builtin::{}<{}>({}));", type(own_result(use)),
                     use.code->name, use.sorts || use.code->sorts, fmt::join(arguments, ", "));
}

std::string Writer::expression_body(const OperatorUse& use, const std::string& space) {
  std::vector<std::string> parameters;
  if (use.code->state_type) parameters.emplace_back("const State& state");
  for (std::size_t i = 0; i < use.arguments.size(); ++i) {
    const std::string name = type(use.arguments[i].get());
    // As a float, a 16-bit float can meet a literal in `?:`.
    const std::string form = use.updates && i == 0         ? name + "&"
                             : use.arguments[i]->is_half() ? "const float"
                                                           : "const " + name + "&";
    parameters.push_back(fmt::format("{} {}", form, argument_name(use, i)));
  }
  const std::vector<Token> tokens = tokenize(use.code->expression());
  const bool braced = !tokens.empty() && tokens.front().text == "{";
  user_text(use, space,
            fmt::format("inline {} expression({}) {{ {}", braced && use.result ? "Result" : "auto",
                        fmt::join(parameters, ", "), use.result ? "return" : ""),
            "; }");
  const std::string invocation = fmt::format("user::expression({})", argument_list(use, "{}"));
  return use.result ? fmt::format("return ::kiln::jit::convert_result<Result, {}>({});", use.guessed, invocation)
                    : invocation + ";";
}

std::string Writer::source_body(const OperatorUse& use, const std::string& space) {
  include("invoke.hpp");
  std::string name = use.code->name;
  // A namespace does not keep two `extern "C"` functions apart, so the name must.
  if (use.code->snapshot.text.find("extern \"C\"") != std::string::npos && name.find(':') == std::string::npos) {
    const std::string plain = std::exchange(name, name + "_" + use.hash().tag());
    user_text(use, space, fmt::format("#define {} {}", plain, name), "#undef " + plain);
  } else {
    user_text(use, space, "", "");
  }
  line("namespace {} {{\nstruct Function {{ KILN_FORWARD_TO(user::{}) }};\n}}", space, name);
  return fmt::format("return ::kiln::jit::invoke<Result, {}, Function>({});", use.guessed, argument_list(use, "{}"));
}

std::string Writer::compiled_body(const OperatorUse& use, const std::string& space) {
  const std::size_t count = use.arguments.size() + (use.code->state_type ? 1 : 0) + (use.result ? 1 : 0);
  const std::string pointers = fmt::to_string(fmt::join(std::vector<const char*>(count, "void*"), ", "));
  std::string function = fmt::format("::{}::user::{}", space, use.code->name);
  if (use.code->form == OperatorForm::compiled) {
    line("namespace {}::user {{ extern \"C\" void {}({}); }}", space, use.code->name, pointers);
  } else if (target_ == KILN_TARGET_HOST) {
    function = fmt::format("::kiln::jit::at<void (*)({})>(kiln_state)", pointers);
  } else {
    fail(KILN_ERROR_UNSUPPORTED, "a host function does not run on the cuda target");
  }
  std::string body;
  std::vector<std::string> addresses(use.code->state_type ? 1 : 0, "(void*)&state");
  for (std::size_t i = 0; i < use.arguments.size(); ++i) {
    std::string name = argument_name(use, i);
    const TypeRef pointee = use.code->pointee(i);
    if (pointee && pointee->kind == TypeKind::scalar && use.arguments[i]->kind == TypeKind::scalar &&
        *pointee != *use.arguments[i]) {
      body += fmt::format("const auto {0}_converted = ::kiln::jit::convert<{1}>({0}); ", name, type(pointee.get()));
      name += "_converted";
    }
    addresses.push_back("(void*)&" + name);
  }
  if (use.result) {
    body += fmt::format("alignas(16) alignas({0}) {0} result; ", type(own_result(use)));
    addresses.emplace_back("&result");
  }
  return fmt::format("{}{}({});{}", body, function, fmt::join(addresses, ", "), use.result ? " return result;" : "");
}

// Gives the user's code the names of the types that it meets. Its own declarations may hide them.
void Writer::name_types(const OperatorUse& use, const std::string& space) {
  std::map<std::string, const Type*> named;
  for (const TypeRef& argument : use.arguments) collect_structs(argument.get(), named);
  collect_structs(own_result(use), named);
  collect_structs(use.code->state_type.get(), named);
  std::string outer = fmt::format("using Result = {};\n", type(own_result(use)));
  outer += fmt::format("using State = {};\n", type(use.code->state_type.get()));
  for (const std::string& name : use.code->snapshot.type_names) {
    outer += fmt::format("using {0} = {1};\ntemplate <class... A> {0} make_{0}(A... a) {{ return {0}(a...); }}\n", name,
                         type(find_type(name).get()));
  }
  std::string inner;
  for (const auto& [name, structure] : named) inner += fmt::format("using {} = {};\n", name, type(structure));
  line("namespace {} {{\n{}namespace names {{\n{}namespace user {{}}\n}}\nnamespace user = names::user;\n}}", space,
       outer, inner);
}

// Writes the user's code in its own namespace, and removes its macros afterwards.
void Writer::user_text(const OperatorUse& use, const std::string& space, const std::string& before,
                       const std::string& after) {
  const OperatorCode& code = *use.code;
  name_types(use, space);
  line("#define KILN_ENTER namespace {}::names::user {{\n#define KILN_LEAVE }}", space);
  for (const std::string& macro : code.snapshot.macros) line("#ifndef {0}\n#define KILN_OWN_{0}\n#endif", macro);
  line("KILN_ENTER\n{}\n{}{}{}\nKILN_LEAVE\n#line 1 \"{}\"", before, code.definitions, code.snapshot.text, after,
       "call of " + code.name);
  for (const std::string& macro : code.snapshot.macros) {
    line("#ifdef KILN_OWN_{0}\n#undef KILN_OWN_{0}\n#undef {0}\n#endif", macro);
  }
  line("#undef KILN_ENTER\n#undef KILN_LEAVE");

  for (const SourceFile& header : code.snapshot.headers) {
    if (first_time(header.name)) unit_.files->push_back(SourceView::copy_of(header.name, header.text));
  }
  for (const std::string& flag : code.flags) {
    if (first_time("flag " + flag)) unit_.flags.push_back(flag);
  }
  unit_.needs_toolkit |= code.snapshot.needs_toolkit;
}

}  // namespace kiln::core
