#include "cuda/module.hpp"

#include <algorithm>

namespace kiln::core::cuda {

void check_cluster(int arch, std::uint32_t blocks) {
  constexpr std::uint32_t kMostPortable = 8;
  if (blocks < 1 || blocks > kMostPortable) {
    fail(KILN_ERROR_PLUGIN, "a cluster has 1 to {} blocks, and it asks for {}", kMostPortable, blocks);
  }
  if (blocks > 1 && arch < 90) fail(KILN_ERROR_UNSUPPORTED, "clusters need sm_90 or newer, and this is sm_{}", arch);
}

Module::Module(Device& device, const std::string& cubin, int arch)
    : device_(device), arch_(arch), listed_(kernels_of(cubin)) {
  const Driver& driver = device.driver;
  driver.check(driver.cuLibraryLoadData(&library_, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
               "load the kernels");
}

Module::~Module() {
  const RelaxedCapture relaxed(device_.driver);
  device_.driver.cuLibraryUnload(library_);
}

// This also loads the kernel into the context, which its first launch would otherwise wait for.
CUfunction Module::function_of(const kiln_kernel& kernel) const {
  CUfunction function = nullptr;
  device_.driver.check(device_.driver.cuKernelGetFunction(&function, kernel.handle), "load a kernel");
  return function;
}

kiln_kernel_info Module::kernel(const char* name, std::uint32_t threads, std::uint32_t shared_bytes) {
  const Driver& driver = device_.driver;
  kiln_kernel kernel{.handle = nullptr, .name = name, .threads = threads, .shared_bytes = shared_bytes, .arch = arch_};
  // The driver can count parameters only by failing, which compute-sanitizer reports as an error of the program.
  const auto listed = std::ranges::find(listed_, name, &KernelResources::name);
  if (listed == listed_.end()) fail(KILN_ERROR_PLUGIN, "its source has no extern \"C\" kernel named {}", name);
  if (listed->parameters > kiln_kernel::kMostParameters)
    fail(KILN_ERROR_LIMIT, "the kernel {} has over {} parameters", name, kiln_kernel::kMostParameters);
  driver.check(driver.cuLibraryGetKernel(&kernel.handle, library_, name), "find a kernel");
  kernel.parameter_sizes.resize(listed->parameters);
  for (std::size_t i = 0, offset = 0; i < listed->parameters; ++i) {
    driver.check(driver.cuKernelGetParamInfo(kernel.handle, i, &offset, &kernel.parameter_sizes[i]), "query a kernel");
  }
  if (shared_bytes > 0) {
    const CUresult result = driver.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                        static_cast<int>(shared_bytes), kernel.handle, device_.ordinal);
    if (result == CUDA_ERROR_INVALID_VALUE) {
      fail(KILN_ERROR_LIMIT, "the kernel {} needs {} bytes of shared memory, and a block on this GPU may have {}", name,
           shared_bytes + listed->shared_bytes, device_.info.shared_limit);
    }
    driver.check(result, "give a kernel its shared memory");
  }
  int resident = 0;
  driver.check(driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function_of(kernel),
                                                                  static_cast<int>(threads), shared_bytes),
               "query a kernel");
  if (resident == 0)
    fail(KILN_ERROR_LIMIT, "a block of {} threads of the kernel {} does not fit on this GPU", threads, name);
  return {sizeof(kiln_kernel_info), &kernels_.emplace_back(std::move(kernel)), threads,
          static_cast<std::uint32_t>(resident * device_.info.multiprocessors)};
}

kiln_kernel_info Module::in_clusters(const kiln_kernel* kernel, std::uint32_t blocks) {
  check_cluster(arch_, blocks);
  kiln_kernel clustered = required(kernel, "the kernel");
  if (blocks == 1) return this->kernel(clustered.name.c_str(), clustered.threads, clustered.shared_bytes);
  clustered.cluster_blocks = blocks;
  CUlaunchAttribute attribute = clustered.cluster_attribute();
  const CUlaunchConfig config{blocks, 1, 1, clustered.threads, 1, 1, clustered.shared_bytes, nullptr, &attribute, 1};
  int resident = 0;
  device_.driver.check(device_.driver.cuOccupancyMaxActiveClusters(&resident, function_of(clustered), &config),
                       "query a kernel");
  if (resident == 0) {
    fail(KILN_ERROR_LIMIT, "a cluster of {} blocks of the kernel {} does not fit on this GPU", blocks, clustered.name);
  }
  const kiln_kernel& kept = kernels_.emplace_back(std::move(clustered));
  return {sizeof(kiln_kernel_info), &kept, kept.threads, resident * blocks};
}

}  // namespace kiln::core::cuda
