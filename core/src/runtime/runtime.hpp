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
  using AlgorithmRef = std::shared_ptr<const kiln::core::Algorithm>;

  // It is 0 for the host target.
  int arch_to_precompile(kiln_target target);

  // `device` is null, and `machine` 0, for the host target.
  kiln::core::PlanRef load(const kiln::core::Request& request, Arguments arguments, kiln::core::cuda::Device* device,
                           int machine);
  kiln::core::PlanRef load_without_toolkit(const AlgorithmRef& algorithm, Arguments arguments,
                                           kiln::core::cuda::Device& device, int features);
  kiln::core::BuildRef compile(const kiln::core::Request& request, Arguments arguments, int machine);

  const kiln::core::cuda::Toolkit& toolkit();
  const kiln::core::host::Compiler& host_compiler();

  std::optional<kiln::core::cuda::Toolkit> toolkit_;
  std::optional<kiln::core::host::Compiler> host_compiler_;
  kiln::core::ForkSafe<std::mutex> toolchain_mutex_;
  kiln::core::Memo<kiln::core::PlanRef> plans_;
};
