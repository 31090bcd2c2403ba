#include "gpu.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "peers/tools.hpp"

namespace bench {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

Gpu::Gpu() {
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaEventCreate(&start_));
  check(cudaEventCreate(&stop_));
  std::size_t total = 0;
  check(cudaMemGetInfo(&capacity_, &total));
  capacity_ = std::min(capacity_ / 4 * 3, std::size_t{48} << 30);
  check(cudaMalloc(reinterpret_cast<void**>(&arena_), capacity_));

  constexpr std::size_t kCopied = 1 << 30;
  void* from = allocate(kCopied);
  void* to = allocate(kCopied);
  peer::fill_random(from, kCopied, 0, stream);
  copy_bytes_per_us =
      2.0 * kCopied / time({[&] { cudaMemcpyAsync(to, from, kCopied, cudaMemcpyDeviceToDevice, stream); }})[0];
  empty_kernel_us = time({[&] { launch_empty_kernel(); }})[0];
  release_all();
}

void* Gpu::allocate(std::size_t bytes) {
  constexpr std::size_t kAlignment = 512;
  void* memory = arena_ + used_;
  used_ += (bytes / kAlignment + 1) * kAlignment;
  if (used_ > capacity_) throw std::runtime_error("the case does not fit in this GPU's memory");
  return memory;
}

std::vector<double> Gpu::time(const std::vector<std::function<void()>>& works) const {
  constexpr double kBudgetUs = 15000;
  std::vector<std::vector<double>> samples(works.size());
  double spent = 0;
  for (int round = 0; round < 300 && (round < 4 || (round < 10 && spent < 5 * kBudgetUs) || spent < kBudgetUs);
       ++round) {
    for (std::size_t i = 0; i < works.size(); ++i) {
      cudaEventRecord(start_, stream);
      works[i]();
      cudaEventRecord(stop_, stream);
      check(cudaEventSynchronize(stop_));
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, start_, stop_));
      if (round == 0) continue;  // It warms up.
      samples[i].push_back(milliseconds * 1e3);
      spent += milliseconds * 1e3;
    }
  }
  check(cudaGetLastError());
  std::vector<double> medians(works.size());
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

// Straight through the driver, as the least that any launch costs.
void Gpu::launch_empty_kernel() const {
  static const auto launch = [] {
    void* address = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &address, 13000, cudaEnableDefault));
    return reinterpret_cast<decltype(&cuLaunchKernel)>(address);
  }();
  static auto* const function = [] {
    cudaFunction_t handle = nullptr;
    check(cudaGetFuncBySymbol(&handle, peer::empty_kernel()));
    return handle;
  }();
  std::array<char, peer::kEmptyArgumentBytes> argument{};
  void* address = argument.data();
  launch(function, 1, 1, 1, 256, 1, 1, 0, stream, &address, nullptr);
}

}  // namespace bench
