#pragma once

namespace kiln::core {

// A range in the NVTX domain "Kiln". It costs a few nanoseconds unless a profiler is attached.
class TraceRange {
 public:
  explicit TraceRange(const char* name);
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange();
};

}  // namespace kiln::core
