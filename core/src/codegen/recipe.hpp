#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "binding/child_call.hpp"

// What a plugin's `describe` asks for.
struct kiln_recipe {
  std::vector<kiln::core::SourceFile> files;
  std::string source;
  std::string host_source;
  std::map<std::string, std::int64_t> constants;
  std::vector<kiln::core::DeclaredChild> children;
};
