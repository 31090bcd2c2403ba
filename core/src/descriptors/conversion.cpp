#include "descriptors/conversion.hpp"

#include "base/error.hpp"

namespace kiln::core {
namespace {

bool both(const Type& a, const Type& b, TypeKind kind) {
  return a.kind == kind && b.kind == kind && a.length == b.length;
}

TypeRef common_scalar(const TypeRef& a, const TypeRef& b) {
  const auto either = [&](kiln_scalar scalar) { return a->is(scalar) || b->is(scalar); };
  if (either(KILN_COMPLEX128) || (either(KILN_COMPLEX64) && either(KILN_FLOAT64))) return scalar_type(KILN_COMPLEX128);
  if (either(KILN_FLOAT16) && either(KILN_BFLOAT16)) return scalar_type(KILN_FLOAT32);
  for (const kiln_scalar scalar : {KILN_COMPLEX64, KILN_FLOAT64, KILN_FLOAT32, KILN_FLOAT16, KILN_BFLOAT16, KILN_UINT64,
                                   KILN_INT64, KILN_UINT32}) {
    if (either(scalar)) return scalar_type(scalar);
  }
  return scalar_type(KILN_INT32);
}

}  // namespace

void check_convertible(const Type& from, const Type& to) {
  if (from == to || both(from, to, TypeKind::vector)) return;
  if (both(from, to, TypeKind::scalar) && (from.category != Category::complex || to.category == Category::complex)) {
    return;
  }
  fail(KILN_ERROR_TYPE, "{} does not convert to {}", describe(from), describe(to));
}

TypeRef common_type(const TypeRef& a, const TypeRef& b) {
  if (*a == *b) return a;
  if (both(*a, *b, TypeKind::scalar)) return common_scalar(a, b);
  if (both(*a, *b, TypeKind::vector)) return vector_type(*common_scalar(a->element, b->element), a->length);
  return nullptr;
}

}  // namespace kiln::core
