#include "descriptors/algebra.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "descriptors/builtin.hpp"
#include "descriptors/tokens.hpp"

namespace kiln::core {
namespace {

bool is_extremum(const OperatorCode& code) {
  return code.form == OperatorForm::builtin && (code.builtin == KILN_MINIMUM || code.builtin == KILN_MAXIMUM);
}

// Whether it is the expression `a SYMBOL b`, for one of these symbols.
bool is_expression_of(const OperatorCode& code, std::initializer_list<std::string_view> symbols) {
  if (code.form != OperatorForm::expression || !code.snapshot.macros.empty()) return false;
  const std::vector<Token> words = tokenize(code.expression());
  return words.size() == 3 && words[0].text == "a" && words[1].among(symbols) && words[2].text == "b";
}

bool holds_only_integers(const Type& type) {
  if (type.kind == TypeKind::scalar) return type.is_integer() || type.is(KILN_BOOL);
  if (type.kind == TypeKind::array || type.kind == TypeKind::vector) return holds_only_integers(*type.element);
  return type.kind == TypeKind::structure &&
         std::ranges::all_of(type.fields, [](const TypeField& field) { return holds_only_integers(*field.type); });
}

// The bits of all the numbers in a type, or 0 if it holds anything else.
std::size_t bits_of_numbers(const Type& type) {
  if (type.kind == TypeKind::scalar) return 8 * type.size;
  if (type.kind == TypeKind::array || type.kind == TypeKind::vector)
    return type.length * bits_of_numbers(*type.element);
  if (type.kind != TypeKind::structure) return 0;
  std::size_t bits = 0;
  for (const TypeField& field : type.fields) {
    const std::size_t own = bits_of_numbers(*field.type);
    if (own == 0) return 0;
    bits += own;
  }
  return bits;
}

}  // namespace

bool commutes_exactly(const OperatorUse& use) {
  const OperatorCode& code = *use.code;
  if (!use.result || use.arguments.size() != 2) return false;
  if (code.commutes) return !is_extremum(code) || holds_only_integers(*use.result);
  return is_expression_of(code, {"+", "*"});
}

bool never_rounds(const OperatorUse& use) {
  return use.result && (is_extremum(*use.code) || holds_only_integers(*use.result));
}

bool associates_exactly(const OperatorUse& use) {
  const OperatorCode& code = *use.code;
  // The built-ins that commute are associative too.
  const bool plain = code.form == OperatorForm::builtin ? builtin_commutes(code.builtin)
                                                        : is_expression_of(code, {"+", "*", "&", "|", "^"});
  return plain && never_rounds(use);
}

bool only_adds(const OperatorUse& use) {
  const OperatorCode& code = *use.code;
  return code.form == OperatorForm::builtin ? code.builtin == KILN_PLUS : is_expression_of(code, {"+"});
}

bool is_plain_arithmetic(const OperatorUse& use) {
  const OperatorCode& code = *use.code;
  if (code.form != OperatorForm::expression || !code.snapshot.macros.empty()) return false;
  return std::ranges::all_of(tokenize(code.expression()), [](const Token& word) {
    return word.is_number() || listed(" a b abs fabs fabsf ( ) + - * & | ^ ~ ! << >> < > <= >= == != ", word.text);
  });
}

bool adds_integers(const OperatorUse& use) {
  if (!use.result || !use.result->is_integer() || use.result->size > 8 || use.arguments.size() != 2) return false;
  const auto is_result = [&](const TypeRef& type) { return *type == *use.result; };
  return std::ranges::all_of(use.arguments, is_result) && !use.code->negated && only_adds(use);
}

NumericOrder numeric_order(const OperatorUse& use) {
  if (!use.code || !use.sorts || use.code->negated) return {};
  if (use.arguments.size() != 2 || *use.arguments.front() != *use.arguments.back()) return {};
  const OperatorCode& code = *use.code;
  const Type& key = *use.arguments.front();
  const auto is = [&](kiln_builtin builtin, std::string_view symbol) {
    if (code.form == OperatorForm::builtin) return code.builtin == builtin;
    // With a NaN the expression is no strict weak order, and so any permutation would do. A compiler flag could make
    // it take denormal numbers for zero.
    return key.kind == TypeKind::scalar && code.flags.empty() && is_expression_of(code, {symbol});
  };
  const bool descending = is(KILN_GREATER, ">");
  if (!descending && !is(KILN_LESS, "<")) return {};
  const std::size_t bits = bits_of_numbers(key);
  return {.bits = bits,
          .descending = descending,
          .tells_keys_apart = bits == 8 * key.size && key.bools.empty() && holds_only_integers(key)};
}

void check_numeric_order(const OperatorUse& use) {
  if (numeric_order(use).bits > 0) return;
  if (!use.arguments.empty() && bits_of_numbers(*use.arguments.front()) == 0) {
    fail(KILN_ERROR_TYPE, "keys of {} have no numeric order: they must be numbers, or zips or structs of numbers",
         describe(*use.arguments.front()));
  }
  fail(KILN_ERROR_TYPE, "it must be the built-in less or greater; a sort by comparisons takes any other");
}

}  // namespace kiln::core
