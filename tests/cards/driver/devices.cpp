// The stand-in driver's start, its GPUs and their contexts. A context's handle is the address of its card.
#include <cstdio>

#include "stand_in.hpp"

using namespace stand_in;

namespace {

std::vector<CUcontext> contexts;  // the thread's stack

}  // namespace

State& stand_in::state() {
  static State all;
  return all;
}

const Card& stand_in::current_card() { return *reinterpret_cast<const Card*>(contexts.at(contexts.size() - 1)); }

CUresult cuInit(unsigned) { return state().init_result; }
CUresult cuDriverGetVersion(int* version) { return *version = state().version, CUDA_SUCCESS; }

// Kiln gives the number of an error that has no name.
CUresult cuGetErrorName(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }
CUresult cuGetErrorString(CUresult, const char**) { return CUDA_ERROR_INVALID_VALUE; }

CUresult cuDeviceGetCount(int* count) { return *count = kCards.size(), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) { return *bytes = kMemoryBytes, CUDA_SUCCESS; }

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  std::snprintf(name, room, "%s", kCards.at(device).name);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  const Card& card = kCards.at(device);
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card.arch / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card.arch % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card.multiprocessors},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, card.shared_limit()},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, card.l2_mib << 20},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, kClockKhz},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, card.memory_khz},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, card.bus_bits},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, card.pools}};
  if (!values.contains(which)) return CUDA_ERROR_INVALID_VALUE;
  return *value = values.at(which), CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = reinterpret_cast<CUcontext>(const_cast<Card*>(&kCards.at(device)));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned* flags, int* active) {
  return *flags = 0, *active = 1, CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return *context = contexts.empty() ? nullptr : contexts.back(), CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return *device = static_cast<int>(&current_card() - kCards.data()), CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext, unsigned long long* id) {
  return *id = state().context_generation * kCards.size() + (&current_card() - kCards.data()), CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) { return contexts.push_back(context), CUDA_SUCCESS; }

CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = contexts.back();
  contexts.pop_back();
  return CUDA_SUCCESS;
}

// Kiln needs these to exist, and no test here should reach them.
CUresult cuStreamGetCtx(CUstream, CUcontext*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuStreamGetFlags(CUstream, unsigned*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuStreamSynchronize(CUstream) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuMemcpyAsync(CUdeviceptr, CUdeviceptr, std::size_t, CUstream) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuPointerGetAttribute(void*, CUpointer_attribute, CUdeviceptr) { return CUDA_ERROR_NOT_SUPPORTED; }
