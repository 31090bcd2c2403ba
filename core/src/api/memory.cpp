#include "kiln/c/memory.h"

#include <cstdint>
#include <cstring>

#include "base/sized.hpp"
#include "cuda/device.hpp"

using namespace kiln::core;

namespace {

constexpr std::align_val_t kAlignment{256};

// Runs a driver call in a context of the target's device.
template <class Call>
void on_device(kiln_target target, kiln_stream stream, const char* action, Call&& call) {
  cuda::Device& device = cuda::Device::get(target.device);
  const cuda::ContextScope context(device, static_cast<CUstream>(stream));
  device.driver.check(call(device.driver, static_cast<CUstream>(stream)), action);
}

CUresult wait_for(const cuda::Driver& driver, CUstream stream, CUstream other) {
  const auto captured = [&](CUstream which) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    driver.cuStreamIsCapturing(which, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  };
  if (captured(stream) || captured(other)) return CUDA_SUCCESS;
  // A blocking stream follows the legacy stream by itself, and an event there would hold up all other such streams.
  unsigned flags = CU_STREAM_NON_BLOCKING;
  if (other == nullptr || other == CU_STREAM_LEGACY) driver.cuStreamGetFlags(stream, &flags);
  if (flags == CU_STREAM_DEFAULT) return CUDA_SUCCESS;

  CUevent event = nullptr;
  driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
  CUresult result = driver.cuEventRecord(event, other);
  if (result == CUDA_SUCCESS) result = driver.cuStreamWaitEvent(stream, event, 0);
  driver.cuEventDestroy(event);
  return result;
}

}  // namespace

kiln_status kiln_device(int32_t device, kiln_device_info* info) {
  return guarded([&] { write_sized(info, cuda::Device::get(device).info, "info"); });
}

kiln_status kiln_allocate(kiln_target target, size_t bytes, void** out) {
  return guarded([&] {
    void*& memory = required(out, "out");
    if (bytes == 0 || target.kind == KILN_TARGET_HOST) {
      if (bytes > PTRDIFF_MAX) throw std::bad_alloc();  // libstdc++ would round it up, and wrap around.
      memory = bytes == 0 ? nullptr : operator new(bytes, kAlignment);
      return;
    }
    CUdeviceptr address = 0;
    on_device(target, nullptr, "allocate memory",
              [&](const cuda::Driver& driver, CUstream) { return driver.cuMemAlloc(&address, bytes); });
    memory = reinterpret_cast<void*>(address);
  });
}

kiln_status kiln_free(kiln_target target, void* memory) {
  return guarded([&] {
    if (memory == nullptr || target.kind == KILN_TARGET_HOST) return operator delete(memory, kAlignment);
    on_device(target, nullptr, "free memory",
              [&](const cuda::Driver& driver, CUstream) { return driver.cuMemFree(cuda::device_address(memory)); });
  });
}

kiln_status kiln_copy(kiln_target target, void* to, const void* from, size_t bytes, kiln_stream stream) {
  return guarded([&] {
    if (bytes == 0) return;
    if (to == nullptr || from == nullptr) fail(KILN_ERROR_ARGUMENT, "cannot copy to or from NULL");
    if (target.kind == KILN_TARGET_HOST) {
      std::memmove(to, from, bytes);
      return;
    }
    on_device(target, stream, "copy memory", [&](const cuda::Driver& driver, CUstream on) {
      const CUresult result = driver.cuMemcpyAsync(cuda::device_address(to), cuda::device_address(from), bytes, on);
      return result != CUDA_SUCCESS ? result : driver.cuStreamSynchronize(on);
    });
  });
}

kiln_status kiln_synchronize(kiln_target target, kiln_stream stream) {
  return guarded([&] {
    if (target.kind == KILN_TARGET_HOST) return;
    on_device(target, stream, "wait for the stream",
              [](const cuda::Driver& driver, CUstream on) { return driver.cuStreamSynchronize(on); });
  });
}

kiln_status kiln_stream_wait(kiln_target target, kiln_stream stream, kiln_stream other) {
  return guarded([&] {
    if (target.kind == KILN_TARGET_HOST) return;
    on_device(target, stream, "order two streams", [&](const cuda::Driver& driver, CUstream on) {
      return wait_for(driver, on, static_cast<CUstream>(other));
    });
  });
}

kiln_status kiln_device_of(const void* memory, int32_t* device) {
  return guarded([&] {
    const cuda::Driver& driver = cuda::Driver::get();
    driver.check(driver.cuPointerGetAttribute(&required(device, "device"), CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                              cuda::device_address(memory)),
                 "find the GPU that holds the memory");
  });
}
