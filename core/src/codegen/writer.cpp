#include "codegen/writer.hpp"

namespace kiln::core {
namespace {

bool has_gaps(const Type& type) { return type.used[0].end - type.used[0].begin < static_cast<int>(type.size); }

// The members that kiln/jit/spans.hpp reads.
std::string span_lists(const Type& type) {
  const auto list = [](const char* name, const std::vector<ByteSpan>& spans) {
    std::vector<std::string> each;
    each.reserve(spans.size());
    for (const auto [begin, end] : spans) each.push_back(fmt::format("::kiln::jit::Span<{}, {}>", begin, end - begin));
    return spans.empty() ? "" : fmt::format("  using {} = ::kiln::jit::Spans<{}>;\n", name, fmt::join(each, ", "));
  };
  return list("kiln_bools", type.bools) + (has_gaps(type) ? list("kiln_used", type.used) : "");
}

}  // namespace

void Writer::include(const std::string& prelude_header) {
  if (first_time(prelude_header)) includes_ += fmt::format("#include \"kiln/jit/{}\"\n", prelude_header);
}

std::string Writer::type(const Type* type) {
  if (type == nullptr) return "void";
  switch (type->kind) {
    case TypeKind::scalar:
      if (type->is_half()) include("half.hpp");
      if (type->category == Category::complex) include("complex.hpp");
      if (type->is_int128() && first_time("flag --device-int128")) unit_.flags.emplace_back("--device-int128");
      return spelling(*type);
    case TypeKind::vector:
      include("vector.hpp");
      return fmt::format("::kiln::jit::Vector<{}, {}>", this->type(type->element.get()), type->length);
    case TypeKind::array:
      return fmt::format("::kiln::jit::Array<{}, {}>", this->type(type->element.get()), type->length);
    case TypeKind::pointer: return fmt::format("::kiln::jit::Address<{}>", this->type(type->element.get()));
    default:
      const std::string space = "kiln_type_" + type->hash.tag();
      if (!types_defined_ && first_time(space)) define_struct(*type, space);
      return fmt::format("::{}::{}", space, type->name);
  }
}

void Writer::define_struct(const Type& type, const std::string& space) {
  const std::vector<TypeField> bytes{{"bytes", array_type(*scalar_type(KILN_UINT8), type.size), 0}};
  std::string members;
  std::string checks;
  std::vector<std::string> list;
  std::size_t end = 0;
  // Unnamed bit-fields pad without taking part in initialisation or structured bindings.
  const auto pad = [&](std::size_t offset, std::size_t alignment) {
    if (offset - end < alignment) return;
    for (; end < offset; ++end) members += "  unsigned char : 8;\n";
  };
  for (const TypeField& field : type.kind == TypeKind::opaque ? bytes : type.fields) {
    const std::string name = this->type(field.type.get());
    pad(field.offset, type.packed ? 1 : field.type->alignment);
    members += fmt::format("  {} {};\n", name, field.name);
    checks += fmt::format("static_assert(KILN_OFFSET_OF({}, {}) == {});\n", type.name, field.name, field.offset);
    list.push_back(fmt::format("::kiln::jit::Field<{}, {}>", name, field.offset));
    end = field.offset + field.type->size;
  }
  pad(type.size, type.alignment);
  include("spans.hpp");
  members += span_lists(type);
  if (assigns_fieldwise_ && has_gaps(type)) {
    members += fmt::format(
        "  KILN_INLINE {0}& operator=(const {0}& kiln_other) {{\n"
        "    ::kiln::jit::store_fields(this, kiln_other, kiln_used{{}});\n    return *this;\n  }}\n",
        type.name);
  }
  line("namespace {} {{\n{}struct alignas({}) {} {{", space, type.packed ? "#pragma pack(push, 1)\n" : "",
       type.alignment, type.name);
  line("{}  using kiln_generated = void;\n  using kiln_fields = ::kiln::jit::Fields<{}>;\n}};{}", members,
       fmt::join(list, ", "), type.packed ? "\n#pragma pack(pop)" : "");
  line("static_assert(sizeof({0}) == {1} && alignof({0}) == {2});\n{3}}}", type.name, type.size, type.alignment,
       checks);
}

std::string Writer::iterator(const IteratorCode& code) {
  std::string name = "kiln_iterator_" + code.hash.tag();
  if (!first_time(name)) return name;
  include(code.header);
  std::string arguments = fmt::format("{}, {}", type(code.type.get()), code.variant);
  auto offset = code.offsets.begin();
  for (const auto& part : code.parts) arguments += fmt::format(", kiln::jit::At<{}, {}>", iterator(*part), *offset++);
  for (const OperatorUse& use : code.operators)
    arguments += fmt::format(", kiln::jit::At<{}, {}>", call(use), *offset++);
  std::string kind = fmt::format("kiln::jit::{}<{}>", code.kind, arguments);
  if (code.parts.empty() && code.stored_size > 0) {
    if (!code.type->bools.empty()) kind = fmt::format("kiln::jit::WithBools<{}>", kind);
    if (code.type->fieldwise()) kind = fmt::format("kiln::jit::Fieldwise<{}>", kind);
  }
  line("using {} = {};", name, kind);
  return name;
}

Unit Writer::finish() {
  unit_.source = includes_ + body_;
  return std::move(unit_);
}

}  // namespace kiln::core
