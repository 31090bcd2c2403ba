#pragma once

#include <span>

#include "cuda/module.hpp"

namespace kiln::core::cuda {

// Refuses arguments whose number or sizes are not those of the kernel's parameters.
void check_arguments(const std::string& kernel, std::span<const std::size_t> parameter_sizes,
                     std::span<const kiln_argument> arguments);

// The stream that one call, with all its children, puts its work on.
class Queue {
 public:
  Queue(const Driver& driver, CUstream stream) : driver_(driver), stream_(stream) {}

  void launch(const kiln_kernel& kernel, std::int64_t blocks, std::uint32_t flags,
              std::span<const kiln_argument> arguments);
  void zero(void* memory, std::size_t bytes) const;

 private:
  void check(CUresult result, const char* action) const;

  const Driver& driver_;
  CUstream stream_;
  bool launched_ = false;  // whether a kernel has been enqueued
};

}  // namespace kiln::core::cuda
