#pragma once

#include <cuda.h>

#include "base/shared_library.hpp"

namespace kiln::core::cuda {

struct Driver {
  // Loads and initialises the driver on first use, or throws KILN_ERROR_NO_DEVICE.
  static const Driver& get();

  void check(CUresult result, const char* action) const {
    if (result != CUDA_SUCCESS) throw_error(result, action);
  }
  [[noreturn]] void throw_error(CUresult result, const char* action) const;

  static constexpr kiln_status kMissing = KILN_ERROR_NO_DEVICE;
  SharedLibrary library = load_library("libcuda.so.1", KILN_ERROR_NO_DEVICE, "the CUDA driver");

  KILN_IMPORT(cuInit);
  KILN_IMPORT(cuDriverGetVersion);
  KILN_IMPORT(cuGetErrorName);
  KILN_IMPORT(cuGetErrorString);
  KILN_IMPORT(cuDeviceGetCount);
  KILN_IMPORT(cuDeviceGetName);
  KILN_IMPORT(cuDeviceGetAttribute);
  KILN_IMPORT(cuDeviceTotalMem);
  KILN_IMPORT(cuDevicePrimaryCtxRetain);
  KILN_IMPORT(cuCtxGetCurrent);
  KILN_IMPORT(cuCtxGetDevice);
  KILN_IMPORT(cuDevicePrimaryCtxGetState);
  KILN_IMPORT(cuCtxPushCurrent);
  KILN_IMPORT(cuCtxPopCurrent);
  KILN_IMPORT(cuStreamGetCtx);
  KILN_IMPORT(cuStreamIsCapturing);
  KILN_IMPORT(cuStreamSynchronize);
  KILN_IMPORT(cuStreamGetFlags);
  KILN_IMPORT(cuStreamWaitEvent);
  KILN_IMPORT(cuEventCreate);
  KILN_IMPORT(cuEventRecord);
  KILN_IMPORT(cuEventSynchronize);
  KILN_IMPORT(cuEventDestroy);
  KILN_IMPORT(cuPointerGetAttribute);
  KILN_IMPORT(cuThreadExchangeStreamCaptureMode);
  KILN_IMPORT(cuLibraryLoadData);
  KILN_IMPORT(cuLibraryUnload);
  KILN_IMPORT(cuLibraryGetKernel);
  KILN_IMPORT(cuKernelGetFunction);
  KILN_IMPORT(cuKernelGetParamInfo);
  KILN_IMPORT(cuKernelSetAttribute);
  KILN_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  KILN_IMPORT(cuLaunchKernelEx);
  KILN_IMPORT(cuMemsetD8Async);
  KILN_IMPORT(cuMemcpyAsync);
  KILN_IMPORT(cuMemAlloc);
  KILN_IMPORT(cuMemFree);
  KILN_IMPORT(cuMemPoolCreate);
  KILN_IMPORT(cuMemPoolSetAttribute);
  KILN_IMPORT(cuMemAllocFromPoolAsync);
  KILN_IMPORT(cuMemFreeAsync);
};

inline CUdeviceptr device_address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

}  // namespace kiln::core::cuda
