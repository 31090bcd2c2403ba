#include "cuda/module.hpp"

#include <algorithm>
#include <array>
#include <limits>

using kiln::core::fail;
using kiln::core::cuda::Driver;

namespace {
constexpr std::size_t kMaxKernelParameters = 64;
}

kiln_module::kiln_module(kiln::core::cuda::Device& device, const std::string& cubin, int arch)
    : device(device), arch(arch), listed_(kiln::core::cuda::kernels_of(cubin)) {
  const Driver& driver = device.driver;
  driver.check(driver.cuLibraryLoadData(&library_, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
               "load the kernels");
}

kiln_module::~kiln_module() {
  const kiln::core::cuda::RelaxedCapture relaxed(device.driver);
  device.driver.cuLibraryUnload(library_);
}

kiln_kernel_info kiln_module::kernel(const char* name, std::uint32_t threads, std::uint32_t shared_bytes) {
  const Driver& driver = device.driver;
  kiln_kernel kernel{nullptr, name, threads, shared_bytes, {}};
  // The driver can count parameters only by failing, which compute-sanitizer reports as an error of the program.
  const auto listed = std::ranges::find(listed_, name, &kiln::core::cuda::KernelResources::name);
  if (listed == listed_.end()) fail(KILN_ERROR_PLUGIN, "its source has no extern \"C\" kernel named {}", name);
  if (listed->parameters > kMaxKernelParameters)
    fail(KILN_ERROR_LIMIT, "the kernel {} has over {} parameters", name, kMaxKernelParameters);
  driver.check(driver.cuLibraryGetKernel(&kernel.handle, library_, name), "find a kernel");
  kernel.parameter_sizes.resize(listed->parameters);
  for (std::size_t i = 0, offset = 0; i < listed->parameters; ++i) {
    driver.check(driver.cuKernelGetParamInfo(kernel.handle, i, &offset, &kernel.parameter_sizes[i]), "query a kernel");
  }
  if (shared_bytes > 0) {
    const CUresult result = driver.cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                        static_cast<int>(shared_bytes), kernel.handle, device.ordinal);
    if (result == CUDA_ERROR_INVALID_VALUE) {
      fail(KILN_ERROR_LIMIT, "the kernel {} needs {} bytes of shared memory, and a block on this GPU may have {}", name,
           shared_bytes + listed->shared_bytes, device.info.shared_limit);
    }
    driver.check(result, "give a kernel its shared memory");
  }
  // This also loads the kernel into the context, which its first launch would otherwise wait for.
  CUfunction function = nullptr;
  driver.check(driver.cuKernelGetFunction(&function, kernel.handle), "load a kernel");
  int resident = 0;
  driver.check(
      driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, static_cast<int>(threads), shared_bytes),
      "query a kernel");
  if (resident == 0)
    fail(KILN_ERROR_LIMIT, "a block of {} threads of the kernel {} does not fit on this GPU", threads, name);
  return {sizeof(kiln_kernel_info), &kernels_.emplace_back(std::move(kernel)), threads,
          static_cast<std::uint32_t>(resident * device.info.multiprocessors)};
}

void kiln_queue::launch(const kiln_kernel& kernel, std::int64_t blocks, std::uint32_t flags,
                        std::span<const kiln_argument> arguments) {
  if (arguments.size() != kernel.parameter_sizes.size()) {
    fail(KILN_ERROR_PLUGIN, "the kernel {} takes {} arguments, and was given {}", kernel.name,
         kernel.parameter_sizes.size(), arguments.size());
  }
  std::array<void*, kMaxKernelParameters> addresses;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].size != kernel.parameter_sizes[i]) {
      fail(KILN_ERROR_PLUGIN, "argument {} of the kernel {} takes {} bytes, and was given {}", i + 1, kernel.name,
           kernel.parameter_sizes[i], arguments[i].size);
    }
    addresses[i] = const_cast<void*>(arguments[i].data);
  }
  if (blocks <= 0) return;
  if (blocks > std::numeric_limits<int>::max()) {
    fail(KILN_ERROR_LIMIT, "the input needs {} blocks, and CUDA's limit is 2^31 - 1", blocks);
  }
  CUlaunchAttribute dependent{};
  dependent.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  dependent.value.programmaticStreamSerializationAllowed = 1;
  const bool early = (flags & KILN_LAUNCH_DEPENDENT) != 0 && module.arch >= 90;
  const CUlaunchConfig config{static_cast<unsigned>(blocks), 1,      1,          kernel.threads, 1, 1,
                              kernel.shared_bytes,           stream, &dependent, early ? 1U : 0U};
  const Driver& driver = module.device.driver;
  check(driver.cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(kernel.handle), addresses.data(), nullptr),
        "launch a kernel");
  launched = true;
}

void kiln_queue::zero(void* memory, std::size_t bytes) const {
  const Driver& driver = module.device.driver;
  if (bytes > 0)
    check(driver.cuMemsetD8Async(kiln::core::cuda::device_address(memory), 0, bytes, stream), "clear memory");
}

// A caller may answer KILN_ERROR_MEMORY by freeing memory and repeating the call. That would be wrong once a kernel has
// started to change the arrays.
void kiln_queue::check(CUresult result, const char* action) const {
  if (result == CUDA_ERROR_OUT_OF_MEMORY && launched) {
    fail(KILN_ERROR_DRIVER, "cannot {}: the GPU ran out of memory with part of the work already enqueued", action);
  }
  module.device.driver.check(result, action);
}
