#include "descriptors/locality.hpp"

namespace kiln::core {
namespace {

bool ends_operand(const Token& token) {
  return token.is_number() || token.text == "]" || (token.is_identifier() && !token.among({"return", "else", "do"}));
}

}  // namespace

bool free_of_pointers(std::span<const Token> tokens) {
  const auto at = [&](std::ptrdiff_t i) { return i >= 0 && i < std::ssize(tokens) ? tokens[i] : Token{}; };
  for (std::ptrdiff_t i = 0; i < std::ssize(tokens); ++i) {
    const Token previous = at(i - 1);
    const Token next = at(i + 1);
    if (tokens[i].among({"->", "#", "this", "asm", "__asm__", "extern", "bitand", "reinterpret_cast", "addressof",
                         "__builtin_addressof"})) {
      return false;
    }
    // After an operand or a type, & is a bitwise and, or a reference. After `)` it may follow a cast.
    const bool after_parenthesis = previous.text == ")" && (next.is_number() || next.text == "~");
    if (tokens[i].text == "&" && !ends_operand(previous) && !after_parenthesis) return false;

    // `name * other` could declare a pointer, unless what stands before it belongs to an expression.
    if (tokens[i].text == "*" && !next.is_number()) {
      const bool in_expression = !previous.is_identifier() || at(i - 2).is_assignment() ||
                                 at(i - 2).among({"==", "!=", "<=", ">=", "+", "-", "*", "/", ".", "?", "[", "return"});
      const bool between_operands =
          (ends_operand(previous) || previous.text == ")") && (next.is_identifier() || next.text == "(");
      if (!in_expression || !between_operands) return false;
    }
  }
  return true;
}

}  // namespace kiln::core
