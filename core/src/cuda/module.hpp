// A loaded cubin and its kernels.
#pragma once

#include <deque>
#include <vector>

#include "cuda/cubin.hpp"
#include "cuda/device.hpp"
#include "kiln/plugin.h"

struct kiln_kernel {
  static constexpr std::size_t kMostParameters = 64;

  // The launch attribute that makes its clusters.
  CUlaunchAttribute cluster_attribute() const {
    CUlaunchAttribute attribute{};
    attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attribute.value.clusterDim = {cluster_blocks, 1, 1};
    return attribute;
  }

  CUkernel handle;
  std::string name;
  std::uint32_t threads;
  std::uint32_t shared_bytes;
  int arch;  // whose features it uses
  std::uint32_t cluster_blocks = 1;
  std::vector<std::size_t> parameter_sizes{};
};

namespace kiln::core::cuda {

// Refuses a cluster that not every card of the architecture can run.
void check_cluster(int arch, std::uint32_t blocks);

class Module {
 public:
  Module(Device& device, const std::string& cubin, int arch);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  // These need a current context.
  kiln_kernel_info kernel(const char* name, std::uint32_t threads, std::uint32_t shared_bytes);
  kiln_kernel_info in_clusters(const kiln_kernel* kernel, std::uint32_t blocks);

 private:
  CUfunction function_of(const kiln_kernel& kernel) const;

  Device& device_;
  const int arch_;
  std::vector<KernelResources> listed_;
  CUlibrary library_ = nullptr;
  std::deque<kiln_kernel> kernels_;
};

}  // namespace kiln::core::cuda
