#include "descriptors/type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "base/error.hpp"
#include "base/numbers.hpp"
#include "descriptors/byte_map.hpp"
#include "descriptors/tokens.hpp"

namespace kiln::core {
namespace {

struct Scalar {
  const char* name;
  const char* spelling;
  std::string_view cuda_name;  // of its vectors, less the lane count
  std::size_t size;
  Category category;
};

using enum Category;

// In the order of kiln_scalar.
constexpr std::array<Scalar, KILN_COMPLEX128 + 1> kScalars{{
    {"bool", "bool", "", 1, boolean},
    {"int8", "signed char", "char", 1, signed_integer},
    {"int16", "short", "short", 2, signed_integer},
    {"int32", "int", "int", 4, signed_integer},
    {"int64", "long long", "long", 8, signed_integer},
    {"uint8", "unsigned char", "uchar", 1, unsigned_integer},
    {"uint16", "unsigned short", "ushort", 2, unsigned_integer},
    {"uint32", "unsigned", "uint", 4, unsigned_integer},
    {"uint64", "unsigned long long", "ulong", 8, unsigned_integer},
    {"float16", "::kiln_user::float16", "", 2, real},
    {"bfloat16", "::kiln_user::bfloat16", "", 2, real},
    {"float32", "float", "float", 4, real},
    {"float64", "double", "double", 8, real},
    {"complex64", "::kiln_user::complex64", "", 8, complex},
    {"complex128", "::kiln_user::complex128", "", 16, complex},
}};

Type start(TypeKind kind, std::string name, std::size_t size, std::size_t alignment) {
  Type type;
  type.kind = kind;
  type.name = std::move(name);
  type.size = size;
  type.alignment = alignment;
  return type;
}

void check_size(const std::string& name, std::size_t size) {
  if (size > KILN_MAX_ITEM_SIZE) {
    fail(KILN_ERROR_LIMIT, "type {} takes {} bytes, and the limit is {}", name, size, KILN_MAX_ITEM_SIZE);
  }
}

void check_alignment(const std::string& name, std::size_t alignment) {
  if (!std::has_single_bit(alignment) || alignment > KILN_MAX_ALIGNMENT) {
    fail(KILN_ERROR_TYPE, "type {}: alignment {} is not a power of two up to {}", name, alignment, KILN_MAX_ALIGNMENT);
  }
}

// Checks the limits, and works out what follows from the type's parts.
TypeRef finish(Type type) {
  check_size(type.name, type.size);
  if (type.size == 0 || type.size % type.alignment != 0) {
    fail(KILN_ERROR_TYPE, "type {}: size {} is not a positive multiple of alignment {}", type.name, type.size,
         type.alignment);
  }
  Hasher hasher(type.kind, type.name, type.size, type.alignment);
  const auto include = [&](const Type& part) {
    hasher.add(part.hash);
    type.depth = std::max(type.depth, part.depth + 1);
    type.holds_pointer |= part.holds_pointer;
    type.packed |= part.packed && type.kind != TypeKind::pointer;
  };
  if (type.element) include(*type.element);
  for (const TypeField& field : type.fields) {
    hasher.add(field.name);
    hasher.add(field.offset);
    include(*field.type);
  }
  if (type.depth > KILN_MAX_NESTING) fail(KILN_ERROR_LIMIT, "types nest more than {} deep", KILN_MAX_NESTING);
  type.hash = hasher.result();
  map_bytes(type);
  return share(std::move(type));
}

}  // namespace

const TypeRef& scalar_type(kiln_scalar scalar) {
  // Never destroyed, because callers use scalars without owning them.
  static const auto& all = *new auto([] {
    std::array<TypeRef, kScalars.size()> types;
    std::ranges::transform(kScalars, types.begin(), [](const Scalar& s) {
      Type type = start(TypeKind::scalar, s.name, s.size, s.category == complex ? s.size / 2 : s.size);
      type.category = s.category;
      return finish(std::move(type));
    });
    return types;
  }());
  return all.at(scalar);
}

TypeRef int128_type(const TypeRef& element) {
  Type type = start(TypeKind::scalar, "int128", 16, 16);
  type.category = signed_integer;
  type.element = element;
  return finish(std::move(type));
}

TypeRef vector_type(const Type& lane, std::size_t lanes) {
  if (!lane.is_integer() && lane.category != real) {
    fail(KILN_ERROR_TYPE, "a vector's lanes are integers or floats, not {}", lane.name);
  }
  if (lanes < 1 || lanes > 4) fail(KILN_ERROR_TYPE, "a vector has 1 to 4 lanes, not {}", lanes);
  const std::size_t alignment = lanes == 3 ? lane.size : std::min<std::size_t>(lanes * lane.size, 16);
  Type type = start(TypeKind::vector, fmt::format("{}x{}", lane.name, lanes), lanes * lane.size, alignment);
  type.element = &lane;
  type.length = lanes;
  return finish(std::move(type));
}

TypeRef array_type(const Type& element, std::size_t length) {
  const std::string name = fmt::format("{}[{}]", element.name, length);
  check_size(name, length);
  Type type = start(TypeKind::array, name, length * element.size, element.alignment);
  type.element = &element;
  type.length = length;
  return finish(std::move(type));
}

TypeRef pointer_type(const Type* pointee) {
  Type type = start(TypeKind::pointer, (pointee != nullptr ? pointee->name : "void") + "*", 8, 8);
  type.element = pointee;
  type.holds_pointer = true;
  return finish(std::move(type));
}

TypeRef struct_type(const std::string& name, std::vector<TypeField> fields, std::size_t size, std::size_t alignment) {
  check_identifier(name, "a struct's name");
  if (fields.empty()) fail(KILN_ERROR_TYPE, "struct {} has no fields", name);
  const auto is_placed = [](const TypeField& field) { return field.offset != KILN_NEXT_OFFSET; };
  const bool laid_out_here = size == 0 && std::ranges::none_of(fields, is_placed);
  std::size_t natural = 1;
  for (const TypeField& field : fields) natural = std::max(natural, field.type->alignment);
  if (alignment == 0) alignment = natural;
  check_alignment(name, alignment);

  std::set<std::string_view> names;
  std::size_t end = 0;
  for (TypeField& field : fields) {
    check_identifier(field.name, fmt::format("a field name of struct {}", name));
    if (!names.insert(field.name).second) fail(KILN_ERROR_TYPE, "struct {} has two fields named {}", name, field.name);
    const std::size_t step = alignment < natural ? 1 : field.type->alignment;
    if (field.offset == KILN_NEXT_OFFSET) field.offset = round_up(end, std::min(alignment, field.type->alignment));
    check_size(name, field.offset);
    if (field.offset % step != 0) {
      fail(KILN_ERROR_TYPE, "struct {}: field {} of type {} cannot lie at offset {} unless the struct is packed", name,
           field.name, field.type->name, field.offset);
    }
    end = field.offset + field.type->size;
  }

  std::ranges::stable_sort(fields, {}, &TypeField::offset);
  end = 0;
  for (const TypeField& field : fields) {
    if (field.offset < end) fail(KILN_ERROR_TYPE, "struct {}: field {} overlaps the one before it", name, field.name);
    end = field.offset + field.type->size;
  }
  if (size == 0) size = round_up(end, alignment);
  if (size < end) fail(KILN_ERROR_TYPE, "struct {}: its fields end at byte {}, past its size of {}", name, end, size);

  Type type = start(TypeKind::structure, name, size, alignment);
  type.packed = alignment < natural;
  type.padded = laid_out_here;
  type.fields = std::move(fields);
  return finish(std::move(type));
}

TypeRef padded_type(const Type& structure) {
  if (structure.kind != TypeKind::structure)
    fail(KILN_ERROR_TYPE, "{} is no struct, and has no padding", structure.name);
  Type type = structure;
  type.padded = true;
  return finish(std::move(type));
}

TypeRef opaque_type(std::size_t size, std::size_t alignment) {
  const std::string name = fmt::format("opaque{}", size);
  check_alignment(name, alignment);
  return finish(start(TypeKind::opaque, name, size, alignment));
}

TypeRef find_type(std::string_view name) {
  const bool may_be_vector = name.size() > 1 && name.back() >= '1' && name.back() <= '4';
  std::string stem(name.substr(0, name.size() - 1));
  if (stem.ends_with("longlong")) stem.resize(stem.size() - 4);
  for (std::size_t i = 0; i < kScalars.size(); ++i) {
    const Scalar& scalar = kScalars[i];
    const TypeRef& type = scalar_type(static_cast<kiln_scalar>(i));
    if (name == scalar.name) return type;
    const bool lane = scalar.category != boolean && scalar.category != complex;
    if (may_be_vector && lane && (stem == scalar.cuda_name || stem == type->name + 'x')) {
      return vector_type(*type, name.back() - '0');
    }
  }
  return nullptr;
}

const char* spelling(const Type& scalar) {
  if (scalar.is_int128()) return "__int128";

  return std::ranges::find_if(kScalars, [&](const Scalar& s) { return scalar.name == s.name; })->spelling;
}

std::string describe(const Type& type) {
  if (type.kind == TypeKind::opaque) return fmt::format("{} (aligned to {})", type.name, type.alignment);
  if (type.kind != TypeKind::structure) return type.name;
  std::vector<std::string> fields;
  fields.reserve(type.fields.size());
  for (const TypeField& field : type.fields) fields.push_back(fmt::format("{} {}", field.type->name, field.name));
  return fmt::format("{}{{{}}} ({} bytes)", type.name, fmt::join(fields, ", "), type.size);
}

void check_aligned(const Type& type, const void* address) {
  if (reinterpret_cast<std::uintptr_t>(address) % type.alignment != 0) {
    fail(KILN_ERROR_ARGUMENT, "the address {} is not a multiple of {}, as {} needs", address, type.alignment,
         type.name);
  }
}

const Type& item_type(const Type* type, const char* name) {
  if (required(type, name).kind == TypeKind::array) {
    fail(KILN_ERROR_TYPE, "{} is the array {}; make it the field of a struct", name, type->name);
  }
  return *type;
}

}  // namespace kiln::core

bool kiln_type::is(kiln_scalar scalar) const { return this == kiln::core::scalar_type(scalar).get(); }
