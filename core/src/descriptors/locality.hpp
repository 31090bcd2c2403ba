#pragma once

#include <span>

#include "descriptors/tokens.hpp"

namespace kiln::core {

// Whether code surely neither declares a pointer nor takes an address. It errs towards "no".
bool free_of_pointers(std::span<const Token> tokens);

}  // namespace kiln::core
