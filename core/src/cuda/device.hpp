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
  // How much scratch Kiln may hold on to between calls.
  std::size_t kept_scratch_bytes() const;
  // Kiln's private memory pool. Ask only if `info.memory_pools` is set.
  CUmemoryPool pool();

  const Driver& driver;
  const kiln_device_info info;
  const int ordinal;
  const int arch;

 private:
  std::atomic<CUcontext> primary_{nullptr};
  std::atomic<CUmemoryPool> pool_{nullptr};
  std::mutex pool_mutex_;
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

// Lets this thread load modules and allocate memory while a stream is being captured.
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

}  // namespace kiln::core::cuda
