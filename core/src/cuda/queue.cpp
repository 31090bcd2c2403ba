#include "cuda/queue.hpp"

#include <array>
#include <limits>

namespace kiln::core::cuda {

void check_arguments(const std::string& kernel, std::span<const std::size_t> parameter_sizes,
                     std::span<const kiln_argument> arguments) {
  if (arguments.size() != parameter_sizes.size()) {
    fail(KILN_ERROR_PLUGIN, "the kernel {} takes {} arguments, and was given {}", kernel, parameter_sizes.size(),
         arguments.size());
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].size == parameter_sizes[i]) continue;
    fail(KILN_ERROR_PLUGIN, "argument {} of the kernel {} takes {} bytes, and was given {}", i + 1, kernel,
         parameter_sizes[i], arguments[i].size);
  }
}

void Queue::launch(const kiln_kernel& kernel, std::int64_t blocks, std::uint32_t flags,
                   std::span<const kiln_argument> arguments) {
  check_arguments(kernel.name, kernel.parameter_sizes, arguments);
  if (blocks <= 0) return;
  if (blocks > std::numeric_limits<int>::max()) {
    fail(KILN_ERROR_LIMIT, "the input needs {} blocks, and CUDA's limit is 2^31 - 1", blocks);
  }
  std::array<void*, kiln_kernel::kMostParameters> addresses;
  for (std::size_t i = 0; i < arguments.size(); ++i) addresses[i] = const_cast<void*>(arguments[i].data);

  std::array<CUlaunchAttribute, 2> attributes;
  CUlaunchConfig config{
      static_cast<unsigned>(blocks), 1, 1, kernel.threads, 1, 1, kernel.shared_bytes, stream_, attributes.data(), 0};
  if ((flags & KILN_LAUNCH_DEPENDENT) != 0 && kernel.arch >= 90) {
    CUlaunchAttribute& dependent = attributes[config.numAttrs++] = {};
    dependent.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    dependent.value.programmaticStreamSerializationAllowed = 1;
  }
  if (kernel.cluster_blocks > 1) {
    if (blocks % kernel.cluster_blocks != 0) {
      fail(KILN_ERROR_PLUGIN, "the kernel {} runs in clusters of {} blocks, and was launched with {}", kernel.name,
           kernel.cluster_blocks, blocks);
    }
    attributes[config.numAttrs++] = kernel.cluster_attribute();
  }
  check(driver_.cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(kernel.handle), addresses.data(), nullptr),
        "launch a kernel");
  launched_ = true;
}

void Queue::zero(void* memory, std::size_t bytes) const {
  if (bytes > 0) check(driver_.cuMemsetD8Async(device_address(memory), 0, bytes, stream_), "clear memory");
}

// A caller may answer KILN_ERROR_MEMORY by freeing memory and repeating the call. That would be wrong once a kernel has
// started to change the arrays.
void Queue::check(CUresult result, const char* action) const {
  if (result == CUDA_ERROR_OUT_OF_MEMORY && launched_) {
    fail(KILN_ERROR_DRIVER, "cannot {}: the GPU ran out of memory with part of the work already enqueued", action);
  }
  driver_.check(result, action);
}

}  // namespace kiln::core::cuda
