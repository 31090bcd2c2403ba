#include "kiln/c/plugins.h"

#include "api/handles.hpp"
#include "base/sized.hpp"
#include "runtime/runtime.hpp"

using namespace kiln::core;

struct kiln_plugin_list : Counted {
  explicit kiln_plugin_list(std::vector<Plugin> found) : plugins(std::move(found)) {
    for (const Plugin& plugin : plugins) {
      std::vector<const char*>& own = names.emplace_back();
      for (const auto& algorithm : plugin.algorithms) own.push_back(algorithm->name.c_str());
    }
  }

  std::vector<Plugin> plugins;
  std::vector<std::vector<const char*>> names;
};

kiln_status kiln_runtime_add_plugin_path(kiln_runtime* runtime, const char* path) {
  return guarded([&] { required(runtime, "runtime").loader.search_first(&required(path, "path")); });
}

kiln_status kiln_runtime_plugins(kiln_runtime* runtime, const kiln_plugin_list** out) {
  return hand_over(out, [&] { return new kiln_plugin_list(required(runtime, "runtime").loader.load_all()); });
}

size_t kiln_plugin_list_size(const kiln_plugin_list* list) { return list != nullptr ? list->plugins.size() : 0; }

kiln_status kiln_plugin_list_get(const kiln_plugin_list* list, size_t index, kiln_plugin_info* info) {
  return guarded([&] {
    const size_t count = required(list, "list").plugins.size();
    if (index >= count) fail(KILN_ERROR_ARGUMENT, "index {} is past the end of a list of {} plugins", index, count);
    const Plugin& plugin = list->plugins[index];
    write_sized(info,
                {0, plugin.file.c_str(), plugin.error.empty() ? nullptr : plugin.error.c_str(), plugin.version.c_str(),
                 list->names[index].data(), list->names[index].size()},
                "info");
  });
}

void kiln_plugin_list_retain(const kiln_plugin_list* list) { retain(list); }
void kiln_plugin_list_release(const kiln_plugin_list* list) { release(list); }
