#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::core {

struct HeaderName {
  std::string name;
  bool quoted;  // so it is also looked for beside the file that names it
};

// Every header that this source might include or test for, whichever way its conditions go. That is each <name> and
// "name" in an #include, #if, #elif or #define, which also covers those that reach __has_include through a macro.
std::vector<HeaderName> header_names(std::string_view source);

}  // namespace kiln::core
