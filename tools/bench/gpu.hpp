#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <vector>

namespace bench {

void check(cudaError_t error);
double median(std::vector<double> values);

// The GPU that is being measured: a stream, one arena of memory, and the two figures that floors come from.
class Gpu {
 public:
  Gpu();

  // Valid until `release_all`.
  void* allocate(std::size_t bytes);
  void release_all() { used_ = 0; }

  // The median time of each, between CUDA events, in microseconds. They take turns.
  std::vector<double> time(const std::vector<std::function<void()>>& works) const;

  void launch_empty_kernel() const;
  double floor_us(double bytes) const { return std::max(bytes / copy_bytes_per_us, empty_kernel_us); }

  cudaStream_t stream = nullptr;
  double copy_bytes_per_us = 0;  // read plus written
  double empty_kernel_us = 0;

 private:
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  char* arena_ = nullptr;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

}  // namespace bench
