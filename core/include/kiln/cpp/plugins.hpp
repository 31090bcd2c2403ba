// Where a runtime looks for plugins, and what it finds there. kiln/c/plugins.h has the rules.
#pragma once

#include <string>
#include <vector>

#include "kiln/c/plugins.h"
#include "kiln/cpp/runtime.hpp"

namespace kiln {

struct PluginInfo {
  std::string file;
  std::string error;  // empty if it is loaded
  std::string version;
  std::vector<std::string> algorithms;
};

inline void add_plugin_path(const Runtime& runtime, const std::string& path) {
  check(kiln_runtime_add_plugin_path(runtime.get(), path.c_str()));
}

// Loads every plugin on the search path.
inline std::vector<PluginInfo> plugins(const Runtime& runtime) {
  const Handle<kiln_plugin_list, kiln_plugin_list_retain, kiln_plugin_list_release> list(kiln_runtime_plugins,
                                                                                         runtime.get());
  std::vector<PluginInfo> all;
  for (std::size_t i = 0; i < kiln_plugin_list_size(list.get()); ++i) {
    kiln_plugin_info info{};
    info.size = sizeof info;
    check(kiln_plugin_list_get(list.get(), i, &info));
    all.push_back({info.file, info.error != nullptr ? info.error : "", info.version,
                   std::vector<std::string>(info.algorithms, info.algorithms + info.algorithm_count)});
  }
  return all;
}

}  // namespace kiln
