// Reads what a cubin says of its kernels.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::core::cuda {

struct KernelResources {
  std::string name;
  std::size_t parameters = 0;
  std::uint32_t registers = 0;     // a thread
  std::uint64_t shared_bytes = 0;  // a block, besides what the launch asks for
  std::uint32_t stack_bytes = 0;   // a thread: spills and local arrays
  std::vector<std::size_t> parameter_sizes{};
};

// What each kernel of a cubin uses. Anything that is not a cubin has none.
std::vector<KernelResources> kernels_of(std::string_view cubin);

}  // namespace kiln::core::cuda
