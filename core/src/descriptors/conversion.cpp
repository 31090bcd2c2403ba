#include "descriptors/conversion.hpp"

#include "base/error.hpp"

namespace kiln::core {
namespace {

using enum Category;

bool both(const Type& a, const Type& b, TypeKind kind) {
  return a.kind == kind && b.kind == kind && a.length == b.length;
}

bool is_floating(const Type& scalar) { return scalar.category == real || scalar.category == complex; }

// The binary digits of a scalar's magnitude, as in std::numeric_limits.
std::size_t digits(const Type& scalar) {
  if (scalar.category == boolean) return 1;
  if (scalar.is_integer()) return 8 * scalar.size - (scalar.category == signed_integer ? 1 : 0);
  if (scalar.is_half()) return scalar.is(KILN_FLOAT16) ? 11 : 8;
  return scalar.alignment == 4 ? 24 : 53;
}

TypeRef common_scalar(const TypeRef& a, const TypeRef& b) {
  if (holds(*a, *b)) return a;
  if (holds(*b, *a)) return b;
  if (signs_conflict(*a, *b)) return scalar_type(a->category == signed_integer ? KILN_INT64 : KILN_UINT64);
  for (const kiln_scalar candidate : {KILN_INT16, KILN_INT32, KILN_INT64, KILN_FLOAT32, KILN_FLOAT64, KILN_COMPLEX64}) {
    const TypeRef& type = scalar_type(candidate);
    if (holds(*type, *a) && holds(*type, *b)) return type;
  }
  return scalar_type(a->category == complex || b->category == complex ? KILN_COMPLEX128 : KILN_FLOAT64);
}

TypeRef widened_scalar(const TypeRef& type, const TypeRef& output) {
  if (holds(*output, *type)) return output;
  const bool has_more_room =
      output->is_integer() ? type->is_integer() && output->size > type->size : is_floating(*output);
  if (!has_more_room) return type;
  // What remains of integers is a signed one with a wider unsigned output. It takes the width and keeps its sign.
  if (output->is_integer()) return find_type(output->name.substr(1));
  const TypeRef common = common_scalar(type, output);
  return holds(*common, *type) ? common : type;
}

}  // namespace

void check_convertible(const Type& from, const Type& to) {
  if (from == to || both(from, to, TypeKind::vector)) return;
  if (both(from, to, TypeKind::scalar) && (from.category != complex || to.category == complex)) return;
  fail(KILN_ERROR_TYPE, "{} does not convert to {}", describe(from), describe(to));
}

bool holds(const Type& wide, const Type& narrow) {
  if (wide == narrow) return true;
  if (both(wide, narrow, TypeKind::vector)) return holds(*wide.element, *narrow.element);
  if (!both(wide, narrow, TypeKind::scalar) || digits(wide) < digits(narrow)) return false;
  if (narrow.category == complex) return wide.category == complex;
  if (narrow.category == real) return is_floating(wide) && !wide.is_half();  // bfloat16 has float32's range
  return narrow.category != signed_integer || wide.category != unsigned_integer;
}

bool signs_conflict(const Type& a, const Type& b) {
  if (both(a, b, TypeKind::vector)) return signs_conflict(*a.element, *b.element);
  return (a.is(KILN_UINT64) && b.category == signed_integer) || (b.is(KILN_UINT64) && a.category == signed_integer);
}

TypeRef common_type(const TypeRef& a, const TypeRef& b) {
  if (*a == *b) return a;
  if (both(*a, *b, TypeKind::scalar)) return common_scalar(a, b);
  if (both(*a, *b, TypeKind::vector)) return vector_type(*common_scalar(a->element, b->element), a->length);
  return nullptr;
}

TypeRef widened_for(const TypeRef& type, const TypeRef& output) {
  if (both(*type, *output, TypeKind::scalar)) return widened_scalar(type, output);
  if (!both(*type, *output, TypeKind::vector)) return type;
  return vector_type(*widened_scalar(type->element, output->element), type->length);
}

TypeRef promoted_integer(const TypeRef& type) {
  return type->is_integer() && type->size < 4 ? scalar_type(KILN_INT32) : type;
}

TypeRef without_halves(const TypeRef& type) {
  if (type->kind == TypeKind::vector) return vector_type(*without_halves(type->element), type->length);
  return type->is_half() ? scalar_type(KILN_FLOAT32) : type;
}

}  // namespace kiln::core
