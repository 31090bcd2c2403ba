#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "binding/child_call.hpp"

namespace kiln::core {

// A plugin's files come to hundreds of kilobytes, so its recipe and its kernel unit share one list.
using SharedFiles = std::shared_ptr<std::vector<SourceFile>>;

}  // namespace kiln::core

// What a plugin's `describe` asks for.
struct kiln_recipe {
  kiln::core::SharedFiles files = std::make_shared<std::vector<kiln::core::SourceFile>>();
  std::string source;
  std::string host_source;
  std::map<std::string, std::int64_t> constants;
  std::vector<kiln::core::DeclaredChild> children;
};
