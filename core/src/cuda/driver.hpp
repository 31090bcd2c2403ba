#pragma once

#include <cuda.h>

#include "base/shared_library.hpp"

namespace kiln::core::cuda {

struct Driver {
  // Loads and initialises the driver on first use. It throws KILN_ERROR_NO_DEVICE only if no driver is installed or the
  // driver finds no GPU. A driver that is too old or does not work is a KILN_ERROR_DRIVER.
  static const Driver& get();
  static SharedLibrary load();

  void check(CUresult result, const char* action) const {
    if (result != CUDA_SUCCESS) throw_error(result, action);
  }
  [[noreturn]] void throw_error(CUresult result, const char* action) const;

  static constexpr kiln_status kMissing = KILN_ERROR_DRIVER;
  SharedLibrary library = load();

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
  KILN_IMPORT(cuCtxGetId);
  KILN_IMPORT(cuDevicePrimaryCtxGetState);
  KILN_IMPORT(cuCtxPushCurrent);
  KILN_IMPORT(cuCtxPopCurrent);
  KILN_IMPORT(cuStreamGetCtx);
  KILN_IMPORT(cuStreamGetId);
  KILN_IMPORT(cuStreamIsCapturing);
  KILN_IMPORT(cuStreamGetCaptureInfo);
  KILN_IMPORT(cuStreamSynchronize);
  KILN_IMPORT(cuStreamGetFlags);
  KILN_IMPORT(cuStreamWaitEvent);
  KILN_IMPORT(cuEventCreate);
  KILN_IMPORT(cuEventRecord);
  KILN_IMPORT(cuEventQuery);
  KILN_IMPORT(cuEventSynchronize);
  KILN_IMPORT(cuEventDestroy);
  KILN_IMPORT(cuUserObjectCreate);
  KILN_IMPORT(cuUserObjectRelease);
  KILN_IMPORT(cuGraphRetainUserObject);
  KILN_IMPORT(cuPointerGetAttribute);
  KILN_IMPORT(cuThreadExchangeStreamCaptureMode);
  KILN_IMPORT(cuLibraryLoadData);
  KILN_IMPORT(cuLibraryUnload);
  KILN_IMPORT(cuLibraryGetKernel);
  KILN_IMPORT(cuKernelGetFunction);
  KILN_IMPORT(cuKernelGetParamInfo);
  KILN_IMPORT(cuKernelSetAttribute);
  KILN_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  KILN_IMPORT(cuOccupancyMaxActiveClusters);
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
