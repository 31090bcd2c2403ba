#include "descriptors/builtin.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "descriptors/conversion.hpp"

namespace kiln::core {
namespace {

// Bits for Category's values, then for what may hold them.
enum Domain : unsigned {
  kBool = 1,
  kIntegers = 2 | 4,
  kNumbers = kIntegers | 8 | 16,
  kScalars = kBool | kNumbers,
  kVectors = 32,
  kRecords = 64,  // structs, opaque bytes and pointers
  kAnything = kScalars | kVectors | kRecords,
};

struct Builtin {
  const char* name;
  std::size_t arity;
  unsigned domain;
  bool tests;
  bool commutes;
};

// In the order of kiln_builtin.
constexpr std::array<Builtin, KILN_MAXIMUM + 1> kBuiltins{{
    {"plus", 2, kScalars | kVectors, false, true},
    {"minus", 2, kNumbers | kVectors, false, false},
    {"multiplies", 2, kScalars | kVectors, false, true},
    {"divides", 2, kNumbers | kVectors, false, false},
    {"modulus", 2, kIntegers | kVectors, false, false},
    {"negate", 1, kNumbers | kVectors, false, false},
    {"equal_to", 2, kAnything, true, false},
    {"not_equal_to", 2, kAnything, true, false},
    {"greater", 2, kAnything, true, false},
    {"less", 2, kAnything, true, false},
    {"greater_equal", 2, kAnything, true, false},
    {"less_equal", 2, kAnything, true, false},
    {"logical_and", 2, kScalars, true, true},
    {"logical_or", 2, kScalars, true, true},
    {"logical_not", 1, kScalars, true, false},
    {"bit_and", 2, kBool | kIntegers | kVectors, false, true},
    {"bit_or", 2, kBool | kIntegers | kVectors, false, true},
    {"bit_xor", 2, kBool | kIntegers | kVectors, false, true},
    {"bit_not", 1, kBool | kIntegers | kVectors, false, false},
    {"identity", 1, kAnything, false, false},
    // Which zero and which NaN these return depends on the order.
    {"minimum", 2, kScalars | kVectors, false, false},
    {"maximum", 2, kScalars | kVectors, false, false},
}};

bool contains(unsigned domain, const Type& type) {
  if (type.kind == TypeKind::scalar) return (domain >> static_cast<unsigned>(type.category) & 1) != 0;
  if (type.kind == TypeKind::vector) return (domain & kVectors) != 0 && contains(domain, *type.element);
  return (domain & kRecords) != 0;
}

const Builtin& find(kiln_builtin kind) {
  const auto index = static_cast<std::size_t>(kind);
  if (index >= kBuiltins.size()) fail(KILN_ERROR_ARGUMENT, "there is no built-in operator number {}", index);
  return kBuiltins[index];
}

}  // namespace

const char* builtin_name(kiln_builtin kind) { return find(kind).name; }
bool builtin_commutes(kiln_builtin kind) { return find(kind).commutes; }
bool builtin_can_wrap(kiln_builtin kind) { return kind <= KILN_DIVIDES || kind == KILN_NEGATE; }

BuiltinSignature builtin_signature(kiln_builtin kind, std::span<const TypeRef> arguments, const TypeRef& wanted) {
  const Builtin& builtin = find(kind);
  if (arguments.size() != builtin.arity) {
    fail(KILN_ERROR_TYPE, "the built-in {} takes {} arguments, and here it would get {}", builtin.name, builtin.arity,
         arguments.size());
  }
  const bool conflict = signs_conflict(*arguments.front(), *arguments.back());
  TypeRef operand = common_type(arguments.front(), arguments.back());
  if (!operand || (conflict && operand->kind == TypeKind::vector)) {
    fail(KILN_ERROR_TYPE, "the built-in {} cannot combine {} with {}", builtin.name, describe(*arguments.front()),
         describe(*arguments.back()));
  }
  if (!contains(builtin.domain, *operand) || (builtin.tests && operand->packed)) {
    fail(KILN_ERROR_TYPE, "the built-in {} has no meaning for {}{}", builtin.name, operand->packed ? "the packed " : "",
         describe(*operand));
  }
  BuiltinSignature signature{operand, operand, conflict};
  if (builtin.tests) signature.result = scalar_type(KILN_BOOL);
  if (!builtin_can_wrap(kind) || !wanted || !contains(kIntegers | kVectors, *operand) || wanted->is(KILN_BOOL))
    return signature;

  if (contains(kIntegers | kVectors, *wanted)) {
    operand = widened_for(operand, wanted);
  } else if (operand->kind == TypeKind::vector) {
    if (kind != KILN_DIVIDES) operand = vector_type(*scalar_type(KILN_FLOAT64), operand->length);
  } else if (kind == KILN_MULTIPLIES && operand->size == 8) {
    operand = scalar_type(KILN_FLOAT64);  // The product may not fit in 128 bits.
    signature.in_128_bits = false;
  } else {
    signature.in_128_bits |= operand->size == 8 || operand->is(KILN_UINT32);
    operand = scalar_type(KILN_INT64);
  }
  signature.operand = signature.result = operand;
  return signature;
}

TypeRef unwrapped_result(kiln_builtin kind, std::span<const TypeRef> arguments, const TypeRef& stored) {
  const BuiltinSignature signature = builtin_signature(kind, arguments, stored);
  if (signature.in_128_bits && !find(kind).tests) {
    return stored->is(KILN_UINT64) ? stored : scalar_type(stored->is_integer() ? KILN_INT64 : KILN_FLOAT64);
  }
  return builtin_can_wrap(kind) ? promoted_integer(signature.result) : signature.result;
}

}  // namespace kiln::core
