#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace kiln::core {

// An operator's compiler flags, sorted by who acts on them.
struct Flags {
  explicit Flags(std::span<const char* const> given);

  std::vector<std::filesystem::path> include_folders;
  std::string definitions;  // #define and #undef lines
  std::set<std::string> macros;
  std::vector<std::string> others;
};

}  // namespace kiln::core
