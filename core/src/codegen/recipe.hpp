#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/source_view.hpp"
#include "binding/child_call.hpp"

namespace kiln::core {

// A plugin's recipe and its kernel unit share one list.
using SharedFiles = std::shared_ptr<std::vector<SourceView>>;

}  // namespace kiln::core

// What a plugin's `describe` asks for.
struct kiln_recipe {
  const kiln::core::Constants* constants_of_plugin = nullptr;  // Files that lie there are not copied.
  kiln::core::SharedFiles files = std::make_shared<std::vector<kiln::core::SourceView>>();
  std::string source;
  std::string host_source;
  std::map<std::string, std::int64_t> constants;
  std::vector<kiln::core::DeclaredChild> children;
};
