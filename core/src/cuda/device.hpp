#pragma once

#include <atomic>
#include <mutex>

#include "cuda/driver.hpp"
#include "kiln/c/target.h"

namespace kiln::core::cuda {

// One GPU. Each lives as long as the process.
class Device {
 public:
  // By ordinal, or KILN_CURRENT_DEVICE.
  static Device& get(int ordinal);

  Device(const Driver& api, int number);

  CUcontext primary_context();
  CUmemoryPool pool();

  const Driver& driver;
  const int ordinal;
  const int arch;
  const int multiprocessors;

 private:
  std::atomic<CUcontext> primary_{nullptr};
  std::once_flag pool_made_;
  CUmemoryPool pool_ = nullptr;
};

// Makes a context of the device current, unless one is, and restores the thread's own afterwards.
class ContextScope {
 public:
  explicit ContextScope(Device& device, CUstream stream = nullptr);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  const Driver* pushed_ = nullptr;
};

// Lets this thread load modules and create pools while a stream is being captured.
class RelaxedCapture {
 public:
  explicit RelaxedCapture(const Driver& driver) : driver_(driver) { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }

 private:
  const Driver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// The most shared memory that a block may have. It follows from the architecture, so building needs no GPU.
std::uint32_t shared_limit(int arch);

}  // namespace kiln::core::cuda
