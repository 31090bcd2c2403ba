// The stand-in driver's loads and launches. It refuses what a real one would, by the toolkit's occupancy calculator.
#include <cuda_occupancy.h>
#include <elf.h>

#include <cstring>
#include <memory>
#include <span>

#include "cubin.hpp"
#include "stand_in.hpp"

using namespace stand_in;

namespace {

template <class Handle>
Kernel& kernel_of(Handle handle) {
  return *reinterpret_cast<Kernel*>(handle);
}

// How many blocks a multiprocessor of the current card holds. It is 0 if the launch is not allowed.
int occupancy(const Kernel& kernel, int threads, std::size_t dynamic_shared) {
  if (threads > kernel.most_threads || static_cast<int>(dynamic_shared) > kernel.most_dynamic_shared) return 0;
  const Card& card = current_card();
  cudaOccDeviceProp device;
  // The calculator knows no future cards, so a card is taken to be the first of its generation from sm_90.
  device.computeMajor = card.arch / 10;
  device.computeMinor = card.arch >= 90 ? 0 : card.arch % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = card.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = card.shared_kib << 10;
  device.numSms = card.multiprocessors;
  device.sharedMemPerBlockOptin = card.shared_limit();
  device.reservedSharedMemPerBlock = card.reserved_shared();

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = kernel.most_threads;
  function.numRegs = kernel.registers;
  function.sharedSizeBytes = kernel.static_shared;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = kernel.most_dynamic_shared;
  function.numBlockBarriers = 1;

  const cudaOccDeviceState settings;
  cudaOccResult result{};
  const cudaOccError error =
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &settings, threads, dynamic_shared);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : 0;
}

// The blocks of a launch's clusters, which is 1 if it asks for none. It is 0 if the card cannot run such clusters, or
// the grid is not made of whole ones.
int cluster_blocks(const CUlaunchConfig& config) {
  constexpr unsigned kMostPortable = 8;
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    const auto [x, y, z] = attribute.value.clusterDim;
    const bool allowed = current_card().arch >= 90 && x >= 1 && x <= kMostPortable && y == 1 && z == 1;
    return allowed && config.gridDimX % x == 0 ? static_cast<int>(x) : 0;
  }
  return 1;
}

}  // namespace

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option*, void**, unsigned, CUlibraryOption*,
                           void**, unsigned) {
  if (std::memcmp(image, ELFMAG, SELFMAG) != 0) return CUDA_ERROR_INVALID_IMAGE;
  auto cubin = std::make_unique<Cubin>(static_cast<const char*>(image));
  const int arch = current_card().arch;
  if (cubin->arch / 10 != arch / 10 || cubin->arch > arch) return CUDA_ERROR_NO_BINARY_FOR_GPU;
  state().imports.insert(cubin->imports.begin(), cubin->imports.end());
  *library = reinterpret_cast<CUlibrary>(cubin.release());
  return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library) { return delete reinterpret_cast<Cubin*>(library), CUDA_SUCCESS; }

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  auto& kernels = reinterpret_cast<Cubin*>(library)->kernels;
  if (!kernels.contains(name)) return CUDA_ERROR_NOT_FOUND;
  return *kernel = reinterpret_cast<CUkernel>(&kernels.at(name)), CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return *function = reinterpret_cast<CUfunction>(kernel), CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel kernel, std::size_t index, std::size_t* /*offset*/, std::size_t* size) {
  if (!kernel_of(kernel).parameter_sizes.contains(index)) return CUDA_ERROR_INVALID_VALUE;
  return *size = kernel_of(kernel).parameter_sizes.at(index), CUDA_SUCCESS;
}

CUresult cuKernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel, CUdevice device) {
  if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_NOT_SUPPORTED;
  if (value < 0 || value + kernel_of(kernel).static_shared > kCards.at(device).shared_limit())
    return CUDA_ERROR_INVALID_VALUE;
  return kernel_of(kernel).most_dynamic_shared = value, CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     std::size_t shared) {
  return *blocks = occupancy(kernel_of(function), threads, shared), CUDA_SUCCESS;
}

// A real card may hold fewer, because a cluster's blocks must share one group of multiprocessors.
CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function, const CUlaunchConfig* config) {
  const int cluster = cluster_blocks(*config);
  if (cluster == 0) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  const int blocks = occupancy(kernel_of(function), static_cast<int>(config->blockDimX), config->sharedMemBytes);
  return *clusters = blocks * current_card().multiprocessors / cluster, CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** /*extra*/) {
  const Kernel& kernel = kernel_of(function);
  const int blocks = occupancy(kernel, static_cast<int>(config->blockDimX), config->sharedMemBytes);
  if (blocks == 0) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  if (config->gridDimX == 0 || config->gridDimX > INT_MAX) return CUDA_ERROR_INVALID_VALUE;
  // Kiln's attributes are the dependent launch and the size of a cluster.
  if (config->numAttrs > 0 && current_card().arch < 90) return CUDA_ERROR_NOT_SUPPORTED;
  if (cluster_blocks(*config) == 0) return CUDA_ERROR_INVALID_CLUSTER_SIZE;
  if (state().launches.size() >= state().launches_before_failure) return CUDA_ERROR_OUT_OF_MEMORY;

  Launch launch{kernel.name, kernel.arch, blocks, config->gridDimX, cluster_blocks(*config), {}};
  for (const auto& [index, size] : kernel.parameter_sizes)
    launch.arguments.emplace_back(static_cast<const char*>(arguments[index]), size);
  state().launches.push_back(launch);
  return CUDA_SUCCESS;
}
