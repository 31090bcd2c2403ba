#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/source_view.hpp"

namespace kiln::core {

struct HeaderName {
  std::string name;
  bool quoted;  // so it is also looked for beside the file that names it
};

// Every header that this source might include or test for, whichever way its conditions go. That is each <name> and
// "name" in an #include, #if, #elif or #define, which also covers those that reach __has_include through a macro.
std::vector<HeaderName> header_names(std::string_view source);

// Whether the source or any of the files names a header in angle brackets, which only the compiler's folders can have.
bool names_installed_header(std::string_view source, std::span<const SourceView> files);

}  // namespace kiln::core
