#pragma once

#include "cuda/build.hpp"
#include "host/compiler.hpp"
#include "loader/loader.hpp"
#include "runtime/plan.hpp"

struct kiln_runtime {
  using Arguments = kiln::core::Arguments;

  explicit kiln_runtime(std::span<const kiln_setting> given);

  // From memory if it can be, which is the one-shot call's fast path.
  kiln::core::PlanRef plan(kiln_target target, const char* algorithm, Arguments arguments);

  void precompile(kiln_target target, const char* algorithm, Arguments arguments);
  void compile_kernel_unit(kiln_target target, const char* algorithm, Arguments arguments);

  const kiln::core::Settings settings;
  kiln::core::Loader loader;
  kiln::core::Cache cache;

 private:
  using Call = kiln::core::Call;
  using Request = kiln::core::Request;
  using Hash = kiln::core::Hash;
  using Device = kiln::core::cuda::Device;

  struct Loaded {
    kiln::core::PlanRef plan;
    Hash key;  // of the cache's entry that stands for the call
  };

  // It is 0 for the host target.
  int arch_to_precompile(kiln_target target);
  Hash precompile(const Call& call, int arch);
  void compile_kernel_unit(const Call& call, int arch);

  // `device` is null, and `features` 0, for the host target.
  Loaded load(const Call& call, Device* device, int features);
  Loaded load_without_toolkit(const Call& call, Device& device, int features);
  Loaded load_build(const Request& request, const kiln::core::BuildRef& build, Device* device, int features);

  // Null if the request has no code. `machine` is 0 for the host target.
  kiln::core::BuildRef compile(const Request& request, int machine);
  Hash note_children(const Request& request, const kiln::core::BuildRef& own, std::span<const Hash> children);

  const kiln::core::cuda::Toolkit& toolkit();
  const kiln::core::host::Compiler& host_compiler();

  std::optional<kiln::core::cuda::Toolkit> toolkit_;
  std::optional<kiln::core::host::Compiler> host_compiler_;
  kiln::core::ForkSafe<std::mutex> toolchain_mutex_;
  kiln::core::Memo<kiln::core::PlanRef> plans_;
};
