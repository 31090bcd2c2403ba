#include "descriptors/type.hpp"

#include "api/handles.hpp"

using namespace kiln::core;

const kiln_type* kiln_type_scalar(kiln_scalar scalar) {
  return static_cast<unsigned>(scalar) <= KILN_COMPLEX128 ? scalar_type(scalar).get() : nullptr;
}

kiln_status kiln_type_named(const char* name, const kiln_type** out) {
  return hand_over(out, [&] {
    TypeRef type = find_type(&required(name, "name"));
    if (!type)
      fail(KILN_ERROR_TYPE, "'{}' is not a scalar such as int32, or a vector of 1 to 4 lanes such as float32x3", name);
    return type;
  });
}

kiln_status kiln_type_vector(const kiln_type* lane, size_t lanes, const kiln_type** out) {
  return hand_over(out, [&] { return vector_type(required(lane, "lane"), lanes); });
}

kiln_status kiln_type_array(const kiln_type* element, size_t length, const kiln_type** out) {
  return hand_over(out, [&] { return array_type(required(element, "element"), length); });
}

kiln_status kiln_type_pointer(const kiln_type* pointee, const kiln_type** out) {
  return hand_over(out, [&] { return pointer_type(pointee); });
}

kiln_status kiln_type_struct(const char* name, const kiln_field* fields, size_t field_count, size_t size,
                             size_t alignment, const kiln_type** out) {
  return hand_over(out, [&] {
    std::vector<TypeField> owned;
    for (const kiln_field& field : required(fields, field_count, "fields")) {
      owned.push_back({&required(field.name, "a field's name"), &required(field.type, "a field's type"), field.offset});
    }
    return struct_type(&required(name, "name"), std::move(owned), size, alignment);
  });
}

kiln_status kiln_type_padded(const kiln_type* type, const kiln_type** out) {
  return hand_over(out, [&] { return padded_type(required(type, "type")); });
}

kiln_status kiln_type_opaque(size_t size, size_t alignment, const kiln_type** out) {
  return hand_over(out, [&] { return opaque_type(size, alignment); });
}

const char* kiln_type_name(const kiln_type* type) { return type != nullptr ? type->name.c_str() : "void"; }
size_t kiln_type_size(const kiln_type* type) { return type != nullptr ? type->size : 0; }
size_t kiln_type_alignment(const kiln_type* type) { return type != nullptr ? type->alignment : 0; }
size_t kiln_type_field_count(const kiln_type* type) { return type != nullptr ? type->fields.size() : 0; }

int kiln_type_equal(const kiln_type* a, const kiln_type* b) {
  return static_cast<int>(a != nullptr && b != nullptr ? *a == *b : a == b);
}

kiln_field kiln_type_field(const kiln_type* type, size_t index) {
  if (index >= kiln_type_field_count(type)) return {};
  const TypeField& field = type->fields[index];
  return {field.name.c_str(), field.type.get(), field.offset};
}

void kiln_type_retain(const kiln_type* type) {
  if (type != nullptr && type->kind != TypeKind::scalar) retain(type);
}

void kiln_type_release(const kiln_type* type) {
  if (type != nullptr && type->kind != TypeKind::scalar) release(type);
}
