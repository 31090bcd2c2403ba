// What an algorithm sees while its plan is built.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "kiln/cpp/error.hpp"
#include "kiln/embedded.hpp"
#include "kiln/sdk/parameters.hpp"

namespace kiln {

// A service failed, and core has its message already.
struct ServiceFailure {
  kiln_status status;

  static void check(kiln_status status) {
    if (status != KILN_OK) throw ServiceFailure{status};
  }
};

// The operands' shapes and the architecture's limits. Tuning is a function of these.
class Shapes {
 public:
  Shapes(const kiln_services& services, const kiln_request& request, std::span<const kiln_parameter> table)
      : services_(services), request_(request), table_(table) {}

  const kiln_shape& operator[](std::string_view parameter) const {
    const auto found = std::ranges::find(table_, parameter, &kiln_parameter::name);
    if (found == table_.end()) throw Error(KILN_ERROR_PLUGIN, "it has no parameter " + std::string(parameter));
    return *request_.shapes[found - table_.begin()];
  }
  int arch() const { return static_cast<int>(request_.arch); }
  int shared_limit() const { return static_cast<int>(request_.shared_limit); }

 protected:
  const kiln_services& services_;

 private:
  const kiln_request& request_;
  std::span<const kiln_parameter> table_;
};

// What to compile. The files that kiln_add_plugin() embedded are in it already.
class Recipe : public Shapes {
 public:
  Recipe(const Shapes& shapes, kiln_recipe* recipe) : Shapes(shapes), recipe_(recipe) {
    for (const EmbeddedFile& embedded : embedded_files()) file(embedded.name, embedded.text);
  }

  // The file with the `extern "C"` kernels.
  void source(const char* name) { ServiceFailure::check(services_.recipe_source(recipe_, name)); }
  // The file that defines `void run(...)`, which takes every parameter in order.
  void host_source(const char* name) { ServiceFailure::check(services_.recipe_host_source(recipe_, name)); }
  // Defines kiln::constant::NAME. Each set of values is compiled apart.
  void constant(const char* name, Count value) {
    ServiceFailure::check(services_.recipe_constant(recipe_, name, value));
  }
  void file(const char* name, std::string_view text) {
    ServiceFailure::check(services_.recipe_file(recipe_, name, text.data(), text.size()));
  }

 private:
  kiln_recipe* recipe_;
};

// The compiled recipe, loaded on a GPU.
class Module : public Shapes {
 public:
  Module(const Shapes& shapes, kiln_module* module) : Shapes(shapes), module_(module) {}

  kiln_kernel_info kernel(const char* name, int threads, int shared_bytes) const {
    kiln_kernel_info info{sizeof info, nullptr, 0, 0};
    ServiceFailure::check(services_.module_kernel(module_, name, threads, shared_bytes, &info));
    return info;
  }

  // The GPU itself. Pass what depends on it to kernels as arguments, so that one build serves an architecture's cards.
  kiln_device_info device() const {
    if (services_.size <= offsetof(kiln_services, module_device)) {
      throw Error(KILN_ERROR_PLUGIN, "it needs a newer Kiln, which describes the GPU to plugins");
    }
    kiln_device_info info{};
    info.size = sizeof info;
    ServiceFailure::check(services_.module_device(module_, &info));
    return info;
  }

 private:
  kiln_module* module_;
};

class Kernel {
 public:
  Kernel(const Module& module, const char* name, int threads = 256, int shared_bytes = 0)
      : info_(module.kernel(name, threads, shared_bytes)) {}

  const kiln_kernel* get() const { return info_.kernel; }
  Count threads() const { return info_.threads; }
  // How many blocks the GPU holds at once.
  Count resident_blocks() const { return info_.resident_blocks; }
  // Blocks for a grid-stride loop over `n` items.
  Count resident_grid(Count n) const { return std::min((n + threads() - 1) / threads(), resident_blocks()); }

 private:
  kiln_kernel_info info_;
};

}  // namespace kiln
