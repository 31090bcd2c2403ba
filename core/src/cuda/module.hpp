// A loaded cubin, its kernels, and the stream that they are launched on: what the plugin ABI's handles point to.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "cuda/cubin.hpp"
#include "cuda/device.hpp"
#include "kiln/plugin.h"

struct kiln_kernel {
  CUkernel handle;
  std::string name;
  std::uint32_t threads;
  std::uint32_t shared_bytes;
  std::vector<std::size_t> parameter_sizes;
};

struct kiln_module {
  kiln_module(kiln::core::cuda::Device& device, const std::string& cubin, int arch);
  kiln_module(const kiln_module&) = delete;
  kiln_module& operator=(const kiln_module&) = delete;
  ~kiln_module();

  // Needs a current context.
  kiln_kernel_info kernel(const char* name, std::uint32_t threads, std::uint32_t shared_bytes);

  kiln::core::cuda::Device& device;
  const int arch;  // whose features the kernels use

 private:
  std::vector<kiln::core::cuda::KernelResources> listed_;
  CUlibrary library_ = nullptr;
  std::deque<kiln_kernel> kernels_;
};

struct kiln_queue {
  void launch(const kiln_kernel& kernel, std::int64_t blocks, std::uint32_t flags,
              std::span<const kiln_argument> arguments);
  void zero(void* memory, std::size_t bytes) const;
  void check(CUresult result, const char* action) const;

  const kiln_module& module;
  CUstream stream;
  bool launched = false;  // whether a kernel has been enqueued
};
