#include <algorithm>

#include "codegen/writer.hpp"
#include "descriptors/algebra.hpp"
#include "descriptors/views.hpp"

namespace kiln::core {
namespace {

std::string opaque(std::size_t size, std::size_t alignment) { return fmt::format("Opaque<{}, {}>", size, alignment); }

std::string argument_type(Writer& writer, const Operands& operands, const Operand& operand, bool host) {
  const kiln_parameter& parameter = *operand.parameter;
  const auto index = &operand - operands.all().data();
  const auto item = [&](const char* name) {
    const TypeRef type = operands.type_named(name);
    if (!type) return opaque(1, 1);
    return host || operands.exposed(name) ? writer.type(type.get()) : opaque(type->size, type->alignment);
  };
  const std::string state = fmt::format("Bytes<{}, {}>", operand.state_size, operand.state_alignment);
  switch (parameter.role) {
    case KILN_ROLE_SIZE:
      if (host || !operand.has(KILN_PARAMETER_ON_DEVICE)) return "Count";
      return fmt::format("CountArg<{}, {}>", index, operand.is_device_count());
    case KILN_ROLE_FLAG: return fmt::format("FlagArg<{}>", index);
    case KILN_ROLE_POINTER: return item(parameter.name) + "*";
    case KILN_ROLE_VALUE: return fmt::format("ValueArg<{}, {}, {}>", index, state, item(parameter.name));
    case KILN_ROLE_OPERATOR: {
      std::string types = operand.item ? item(parameter.name) : "void";
      if (operand.has(KILN_PARAMETER_FOLD)) types = fmt::format("{0}, const {0}, const {0}", types);
      for (const char* name : parameter.arguments) {
        if (operands.type_named(name)) types += ", const " + item(name);
      }
      return fmt::format("OperatorArg<{}, {}, {}>", index, state, types);
    }
    default:
      return fmt::format("IteratorArg<{}, {}, {}, {}, {}, {}>", index, state, item(parameter.name), operand.pack,
                         operand.present, operand.has(KILN_PARAMETER_AT_MOST));
  }
}

void write_views(Writer& writer, const Operand& operand) {
  const Views views = views_of(*operand.iterator);
  if (views.found.empty()) return;
  std::vector<std::string> types;
  types.reserve(views.found.size());
  for (const View& view : views.found)
    types.push_back(fmt::format("ViewAt<{}, {}, {}>", view.offset, view.rank, view.item_size));
  writer.line("template <> struct ViewsIn<arg::{}> {{", operand.parameter->name);
  writer.line("  using type = ViewList<{}>;", fmt::join(types, ", "));
  writer.line("  static constexpr bool complete = {};\n}};", views.complete);
}

void write_host_traits(Writer& writer, const Operands& operands) {
  writer.include("host_traits.hpp");
  writer.line("namespace kiln::host {{\nconstexpr bool kThreadSafe = {};", operands.are_thread_safe());
  for (const Operand& operand : operands.all()) {
    const auto set = [&](const char* trait) {
      writer.line("template <> constexpr bool {}<arg::{}> = true;", trait, operand.parameter->name);
    };
    if (operand.use.code && commutes_exactly(operand.use)) set("kCommutes");
    if (operand.use.code && never_rounds(operand.use)) set("kNeverRounds");
    if (operand.use.code && associates_exactly(operand.use)) set("kAssociates");
    if (operand.use.code && only_adds(operand.use)) set("kAdds");
    if (operand.use.code && is_plain_arithmetic(operand.use)) set("kPlainArithmetic");
    if (operand.is_uniform()) set("kUniform");
    if (operand.iterator && operand.parameter->role <= KILN_ROLE_UPDATE) write_views(writer, operand);
  }
  writer.line("}}");
}

}  // namespace

Unit kernel_unit(const Operands& operands, const kiln_recipe& recipe, kiln_target_kind target) {
  // The host compiles both units as one file, so nothing is gained by hiding types, and floats would leave their
  // registers.
  const bool host = target == KILN_TARGET_HOST;
  Writer writer("kernel", target);
  if (host) writer.assume_types_defined();
  writer.include("arg.hpp");
  writer.line("namespace kiln::constant {{");
  for (const auto& [name, value] : recipe.constants) writer.line("constexpr auto {} = {};", name, value);
  writer.line("}}\nnamespace kiln::arg {{");
  for (const Operand& operand : operands.all()) {
    writer.line("using {} = {};", operand.parameter->name, argument_type(writer, operands, operand, host));
  }
  writer.line("}}");
  if (host) write_host_traits(writer, operands);
  writer.line("#include \"{}\"", host ? recipe.host_source : recipe.source);
  Unit unit = writer.finish();
  unit.files = recipe.files;
  return unit;
}

}  // namespace kiln::core
