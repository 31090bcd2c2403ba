#pragma once

#include <dlfcn.h>

#include "kiln/plugin.h"
#include "loader/fixtures.hpp"

namespace test {

// A sound plugin for the host target whose structs are the test's, to change before loading.
struct Puppet {
  Puppet() { entry = {sizeof entry, KILN_ABI_MAJOR, "1.2", algorithms.data(), 1, KILN_JIT_VERSION}; }
  Puppet(const Puppet&) = delete;
  Puppet& operator=(const Puppet&) = delete;
  ~Puppet() { dlclose(library); }

  static kiln_status host_variant(const kiln_services* services, kiln_recipe* recipe, std::string_view source) {
    services->recipe_file(recipe, "puppet.hpp", source.data(), source.size());
    return services->recipe_host_source(recipe, "puppet.hpp");
  }

  static kiln_status describe(const kiln_services* services, const kiln_request* /*request*/, kiln_recipe* recipe) {
    return host_variant(services, recipe, "void run(kiln::arg::out out, kiln::Count n) { out.store(0, int(n)); }");
  }

  int call() const {
    int out = 0;
    runtime.host().run("puppet", &out, 7);
    return out;
  }

  Folder folder;
  std::string file = copy_fixture("blank.so", folder.path / "puppet.so");
  void* library = dlopen(file.c_str(), RTLD_NOW);
  kiln_plugin& entry = *static_cast<kiln_plugin*>(dlsym(library, "kiln_plugin_entry"));
  std::array<kiln_parameter, 2> table{
      {{sizeof(kiln_parameter), "out", KILN_ROLE_OUTPUT, 0, nullptr, {}, "1", nullptr},
       {sizeof(kiln_parameter), "n", KILN_ROLE_SIZE, 0, nullptr, {}, nullptr, nullptr}}};
  kiln_algorithm algorithm{sizeof algorithm,
                           "puppet",
                           table.data(),
                           table.size(),
                           describe,
                           [](auto...) { return KILN_ERROR_UNSUPPORTED; },
                           [](auto...) { return KILN_ERROR_UNSUPPORTED; },
                           [](auto...) { return KILN_ERROR_UNSUPPORTED; },
                           [](void* /*instance*/) {},
                           nullptr,
                           nullptr,
                           nullptr,
                           nullptr};
  std::array<const kiln_algorithm*, 2> algorithms{&algorithm, &algorithm};
  kiln::Runtime runtime{{"KILN_PLUGIN_PATH", folder.path}};
};

}  // namespace test
