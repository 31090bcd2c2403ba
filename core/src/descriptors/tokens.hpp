// Just enough of C++'s lexical rules to follow includes and to spot names.
#pragma once

#include <string_view>
#include <vector>

namespace kiln::core {

struct Token {
  std::string_view text;
  bool starts_line;  // it is the first on its logical line

  bool is_identifier() const;
  bool is_number() const;
  bool is_assignment() const;  // plain or compound
  bool among(std::initializer_list<std::string_view> texts) const;
};

// Leaves out comments and white space. The tokens point into `source`.
std::vector<Token> tokenize(std::string_view source);

// Refuses text that could not name a variable in C++.
void check_identifier(std::string_view text, std::string_view what);

}  // namespace kiln::core
