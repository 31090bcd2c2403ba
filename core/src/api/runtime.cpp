#include "runtime/runtime.hpp"

#include "base/sized.hpp"

using namespace kiln::core;

kiln_status kiln_runtime_open(const kiln_setting* settings, size_t setting_count, kiln_runtime** out) {
  return guarded([&] {
    kiln_runtime*& handle = required(out, "out");
    handle = new kiln_runtime(required(settings, setting_count, "settings"));
  });
}

void kiln_runtime_close(kiln_runtime* runtime) { delete runtime; }

kiln_status kiln_runtime_load_plugin(kiln_runtime* runtime, const char* file) {
  return guarded([&] { required(runtime, "runtime").loader.load(&required(file, "file")); });
}

kiln_status kiln_runtime_algorithm(kiln_runtime* runtime, const char* name, kiln_algorithm_info* info) {
  return guarded([&] {
    const Algorithm& found =
        *within(&required(name, "name"), [&] { return required(runtime, "runtime").loader.find(name); });
    write_sized(info,
                {0, found.name.c_str(), found.version.c_str(), found.file.c_str(), found.parameters.data(),
                 found.parameters.size(), found.entry.description, found.descriptions.data()},
                "info");
  });
}

kiln_status kiln_runtime_counters(kiln_runtime* runtime, kiln_counters* counters) {
  return guarded([&] { write_sized(counters, required(runtime, "runtime").cache.counters(), "counters"); });
}
