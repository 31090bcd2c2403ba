#include "kiln/c/stream.h"

#include "api/on_device.hpp"

using namespace kiln::core;

namespace {

bool is_legacy(CUstream stream) { return stream == nullptr || stream == CU_STREAM_LEGACY; }

// The legacy stream cannot be captured, and asking about it is an error while a blocking stream is.
bool is_captured(const cuda::Driver& driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (!is_legacy(stream)) driver.check(driver.cuStreamIsCapturing(stream, &status), "use the stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUresult wait_for(const cuda::Driver& driver, CUstream stream, CUstream other) {
  if (is_captured(driver, other)) {
    if (is_legacy(stream)) fail(KILN_ERROR_ARGUMENT, "the default stream cannot join the capture of a graph");
  } else if (is_captured(driver, stream)) {
    return CUDA_SUCCESS;
  }
  // A blocking stream follows the legacy stream by itself, and an event there would hold up all other such streams.
  unsigned flags = CU_STREAM_NON_BLOCKING;
  if (is_legacy(other)) driver.cuStreamGetFlags(stream, &flags);
  if (flags == CU_STREAM_DEFAULT) return CUDA_SUCCESS;

  CUevent event = nullptr;
  driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
  CUresult result = driver.cuEventRecord(event, other);
  if (result == CUDA_SUCCESS) result = driver.cuStreamWaitEvent(stream, event, 0);
  driver.cuEventDestroy(event);
  return result;
}

}  // namespace

kiln_status kiln_synchronize(kiln_target target, kiln_stream stream) {
  return guarded([&] {
    if (target.kind == KILN_TARGET_HOST) return;
    on_device(target, stream, "wait for the stream",
              [](const cuda::Driver& driver, CUstream on) { return driver.cuStreamSynchronize(on); });
  });
}

kiln_status kiln_stream_is_captured(kiln_target target, kiln_stream stream, int* captured) {
  return guarded([&] {
    int& answer = required(captured, "captured") = 0;
    if (target.kind == KILN_TARGET_HOST) return;
    on_device(target, stream, "use the stream", [&](const cuda::Driver& driver, CUstream on) {
      answer = is_captured(driver, on) ? 1 : 0;
      return CUDA_SUCCESS;
    });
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

kiln_status kiln_event_record(kiln_target target, kiln_stream stream, kiln_event** out) {
  return guarded([&] {
    required(out, "out") = nullptr;
    if (target.kind == KILN_TARGET_HOST) return;
    on_device(target, stream, "record an event", [&](const cuda::Driver& driver, CUstream on) {
      if (is_captured(driver, on)) return CUDA_SUCCESS;
      CUevent event = nullptr;
      driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC), "create an event");
      const CUresult result = driver.cuEventRecord(event, on);
      if (result != CUDA_SUCCESS) return driver.cuEventDestroy(event), result;
      *out = reinterpret_cast<kiln_event*>(event);
      return result;
    });
  });
}

kiln_status kiln_event_finish(kiln_event* event) {
  return guarded([&] {
    if (event == nullptr) return;
    const cuda::Driver& driver = cuda::Driver::get();
    const cuda::RelaxedCapture relaxed(driver);  // Another thread may be capturing a graph.
    const CUresult result = driver.cuEventSynchronize(reinterpret_cast<CUevent>(event));
    driver.cuEventDestroy(reinterpret_cast<CUevent>(event));
    driver.check(result, "wait for an event");
  });
}
