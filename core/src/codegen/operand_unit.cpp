#include <algorithm>

#include "codegen/writer.hpp"
#include "descriptors/algebra.hpp"
#include "descriptors/views.hpp"
#include "kiln/jit/host_traits.hpp"

namespace kiln::core {
namespace {

// Whether an operator gets an item that may hold undescribed fields, at its own address.
bool updated_among_gaps(const Operand& operand) {
  return operand.parameter->role == KILN_ROLE_UPDATE && operand.fieldwise() && operand.iterator->addressable;
}

void define_operator(Writer& writer, const Operand& operand, std::ptrdiff_t index) {
  const OperatorUse& use = operand.use;
  const OperatorCode& code = *use.code;
  const std::string call = writer.call(use);
  std::string types = writer.type(use.result.get());
  for (const TypeRef& argument : use.arguments) {
    const bool updated = use.updates && &argument == use.arguments.data();
    const std::string name = writer.type(argument.get());
    types += updated ? ", kiln::jit::InPlace<" + name + ">" : ", " + name;
  }
  writer.line("using kiln_operand_{} = kiln::jit::Applied<{}, {}>;", index, call, types);
  writer.line("KILN_DEFINE_CALL({0}, kiln_operand_{0})", index);

  const NumericOrder order = numeric_order(use);
  if (order.has_ranks()) {
    writer.include("rank.hpp");
    writer.line("using kiln_key_{} = {};", index, writer.type(use.arguments.front().get()));
    writer.line("KILN_DEFINE_RANK({0}, kiln_key_{0}, {1})", index, order.descending);
  }

  std::string local = code.declared_local ? "true" : "false";
  if (!code.declared_local && use.updates && code.free_of_pointers && !use.arguments.front()->holds_pointer) {
    // A parameter declared as an array is a pointer that the text does not show.
    local = code.form == OperatorForm::expression
                ? "true"
                : fmt::format("(!kiln::jit::NeedsPointers<{}::Function, {}{}>)", call.substr(0, call.rfind("::")),
                              code.state_type ? "const " + writer.type(code.state_type.get()) + ", " : "",
                              writer.type(use.arguments.front().get()));
  }
  // A copy would go back without its gaps, which an operator with a struct of its own may have changed.
  if (use.updates && use.arguments.front()->fieldwise()) local = "false";
  writer.line("KILN_DEFINE_CONSTANT({}, ({} ? takes_copies : 0){})", index, local,
              order.tells_keys_apart ? " | tells_keys_apart" : "");
}

void define_items(Writer& writer, const Operand& operand, std::ptrdiff_t index) {
  const kiln_role role = operand.parameter->role;
  const IteratorCode& code = *operand.iterator;
  const std::string item = writer.type(operand.item.get());
  const std::string own = writer.iterator(code);
  const bool drops_writes = role == KILN_ROLE_UPDATE && !code.writable;
  if (role == KILN_ROLE_INPUT && operand.has(KILN_PARAMETER_INTEGERS) && code.type->is(KILN_UINT64) &&
      operand.item->is(KILN_INT64)) {
    writer.line("using kiln_operand_{} = kiln::jit::Saturated<{}>;", index, own);
  } else {
    writer.line("using kiln_operand_{} = kiln::jit::Converted<{}, {}>;", index, item, own);
  }
  if (role == KILN_ROLE_VALUE) return writer.line("KILN_DEFINE_GET({0}, kiln_operand_{0})", index);

  writer.line("KILN_DEFINE_MEMORY({0}, kiln_operand_{0}, {1})", index, operand.pack);
  if (role != KILN_ROLE_OUTPUT) writer.line("KILN_DEFINE_READS({0}, kiln_operand_{0}, {1})", index, operand.pack);
  if (drops_writes) writer.line("using kiln_dropped_{} = kiln::jit::Discard<{}, 0>;", index, item);
  if (role != KILN_ROLE_INPUT) {
    writer.line("KILN_DEFINE_WRITES({0}, kiln_{2}_{0}, {1})", index, operand.pack,
                drops_writes ? "dropped" : "operand");
  }
  // A kernel may store whole items at an output's addresses. An operator that updates an item still gets its real one.
  const bool addressable =
      code.addressable && *code.type == *operand.item && !(operand.fieldwise() && role == KILN_ROLE_OUTPUT);
  const bool dense_line = code.kind == "StridedLine" && code.variant != 0 && addressable && !operand.fieldwise();
  std::string traits = "0";
  for (const auto& [name, has] : {std::pair{"writable", code.writable},
                                  {"addressable", addressable},
                                  {"contiguous", operand.shape().contiguous != 0 || dense_line},
                                  {"fieldwise", operand.fieldwise()},
                                  {"bounded", operand.bounded}}) {
    if (has) traits += fmt::format(" | {}", name);
  }
  writer.line("KILN_DEFINE_CONSTANT({}, {})", index, traits);
}

// The lines of an iterator with views are defined as if they were further parameters.
void define_lines(Writer& writer, const Operand& operand, std::ptrdiff_t index) {
  static_assert(kiln::host::line_parameter(0, false) >= KILN_MAX_PARAMETERS);
  if (views_of(*operand.iterator).found.empty()) return;
  for (const bool dense : {false, true}) {
    Operand line = operand;
    line.iterator = as_line(*operand.iterator, dense);
    define_items(writer, line, kiln::host::line_parameter(static_cast<int>(index), dense));
  }
}

void define_absent_value(Writer& writer, std::ptrdiff_t index) {
  writer.line("template <> void kiln::link::get<{}>(const void*, Count, void*) {{}}", index);
}

void define_count(Writer& writer, const Operand& operand, std::ptrdiff_t index) {
  writer.line("using kiln_operand_{} = kiln::jit::Converted<kiln::Count, {}>;", index,
              writer.iterator(*operand.iterator));
  writer.line("KILN_DEFINE_GET({0}, kiln_operand_{0})", index);
}

void define(Writer& writer, const Operand& operand, std::ptrdiff_t index, kiln_target_kind target) {
  const kiln_role role = operand.parameter->role;
  if (role == KILN_ROLE_SIZE) {
    // On the host target, core reads a count before it calls the plugin's code.
    if (operand.is_device_count() && target != KILN_TARGET_HOST) define_count(writer, operand, index);
    return;
  }
  if (role == KILN_ROLE_FLAG) return writer.line("KILN_DEFINE_CONSTANT({}, {})", index, operand.flag);
  if (role == KILN_ROLE_VALUE) {
    writer.line("KILN_DEFINE_CONSTANT({}, {})", index, operand.present);
    if (!operand.present) define_absent_value(writer, index);
  }
  if (operand.use.code) define_operator(writer, operand, index);
  if (operand.iterator && role != KILN_ROLE_POINTER) define_items(writer, operand, index);
  if (operand.iterator && role <= KILN_ROLE_UPDATE && target == KILN_TARGET_HOST) define_lines(writer, operand, index);
}

}  // namespace

Unit operand_unit(const Operands& operands, kiln_target_kind target) {
  Writer writer("operand", target);
  writer.include("environment.hpp");
  writer.include("define.hpp");
  if (std::ranges::any_of(operands.all(), updated_among_gaps)) writer.assign_fieldwise();
  for (const Operand& operand : operands.all()) {
    for_parameter(*operand.parameter, [&] { define(writer, operand, &operand - operands.all().data(), target); });
  }
  return writer.finish();
}

}  // namespace kiln::core
