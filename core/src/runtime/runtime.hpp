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

  const kiln::core::Settings settings;
  kiln::core::Loader loader;
  kiln::core::Cache cache;

 private:
  // `machine` is the architecture that the code is to run on.
  kiln::core::Bytes compile(const kiln::core::Request& request, int machine);

  const kiln::core::cuda::Toolkit& toolkit();
  const kiln::core::host::Compiler& host_compiler();

  std::mutex toolchain_mutex_;
  std::optional<kiln::core::cuda::Toolkit> toolkit_;
  std::optional<kiln::core::host::Compiler> host_compiler_;
  kiln::core::Memo<kiln::core::PlanRef> plans_;
};
