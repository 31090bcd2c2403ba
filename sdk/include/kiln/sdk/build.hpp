// What an algorithm sees while its plan is built.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "kiln/cpp/error.hpp"
#include "kiln/embedded.hpp"
#include "kiln/sdk/parameters.hpp"
#include "kiln/sdk/terms.hpp"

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
  // Declares a call of another algorithm, which core builds together with this one. The arguments go in the order of
  // that algorithm's table.
  void child(const char* name, const char* algorithm, const std::vector<Term>& arguments) {
    const Term::List list(arguments);
    ServiceFailure::check(services_.recipe_child(recipe_, name, algorithm, list.data(), list.size()));
  }

 private:
  kiln_recipe* recipe_;
};

// The compiled recipe, loaded on a GPU. A recipe that has only children gets one on the host target too.
class Module : public Shapes {
 public:
  Module(const Shapes& shapes, kiln_module* module) : Shapes(shapes), module_(module) {}

  kiln_kernel_info kernel(const char* name, int threads, int shared_bytes, int cluster_blocks = 1) const {
    kiln_kernel_info info{sizeof info, nullptr, 0, 0};
    ServiceFailure::check(services_.module_kernel(module_, name, threads, shared_bytes, &info));
    if (cluster_blocks != 1) ServiceFailure::check(services_.module_cluster(module_, cluster_blocks, &info));
    return info;
  }

  const kiln_child* child(const char* name) const {
    const kiln_child* child = nullptr;
    ServiceFailure::check(services_.module_child(module_, name, &child));
    return child;
  }

  // The GPU itself. Pass what depends on it to kernels as arguments, so that one build serves an architecture's cards.
  kiln_device_info device() const {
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
  // From sm_90, `cluster_blocks` neighbouring blocks may form a cluster, and read each other's shared memory. A grid
  // must then be a multiple of that number.
  Kernel(const Module& module, const char* name, int threads = 256, int shared_bytes = 0, int cluster_blocks = 1)
      : info_(module.kernel(name, threads, shared_bytes, cluster_blocks)), cluster_blocks_(cluster_blocks) {}

  const kiln_kernel* get() const { return info_.kernel; }
  Count threads() const { return info_.threads; }
  // How many blocks the GPU holds at once.
  Count resident_blocks() const { return info_.resident_blocks; }
  // Blocks for a grid-stride loop over `n` items.
  Count resident_grid(Count n) const {
    const Count cluster_threads = threads() * cluster_blocks_;
    return std::min((n + cluster_threads - 1) / cluster_threads * cluster_blocks_, resident_blocks());
  }

  // The grid for kiln::for_own_tiles(), where the size `n` needs this many tiles at its bound. Each tile gets a block,
  // unless `n` lies on the device. Then most tiles may not exist, and even a block that leaves at once takes time to
  // start, so the grid is only a few times what the GPU holds.
  template <class Size>
  Count grid(const Size& n, Count tiles) const {
    constexpr Count kMostWaves = 4;
    // Tiles are numbered in 32 bits, so more of them than a grid can have are left for the launch to refuse.
    if (!n.on_device() || tiles > INT32_MAX) return tiles;
    return std::clamp<Count>(tiles, 1, kMostWaves * resident_blocks());  // Even a bound of 0 must be checked.
  }

 private:
  kiln_kernel_info info_;
  Count cluster_blocks_;
};

// A call that the recipe declared, built and ready for Queue::call().
class Child {
 public:
  Child(const Module& module, const char* name) : child_(module.child(name)) {}

  const kiln_child* get() const { return child_; }

 private:
  const kiln_child* child_;
};

}  // namespace kiln
