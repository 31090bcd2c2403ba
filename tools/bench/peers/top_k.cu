#include <cuda_fp16.h>

#include <cub/version.cuh>

#include "top_k.hpp"

#if CUB_VERSION >= 300600
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <cuda/stream>
#endif

namespace peer {
namespace {

template <class Body>
void with_keys(const TopK& c, Body body) {
  const auto as = [&](auto zero) {
    using T = decltype(zero);
    body(static_cast<const T*>(c.keys_in), static_cast<T*>(c.keys_out));
  };
  if (c.key_bytes == 2) as(__half{});
  if (c.key_bytes == 4) as(0.0F);
  if (c.key_bytes == 8) as(0.0);
}

// The results are right if they are in order, and exactly k items of each row do not come after its last one.
template <class T>
__global__ void check(const T* in, const T* out, TopK c, unsigned long long* wrong, unsigned long long* kept) {
  for (std::int64_t i = blockIdx.x * 256LL + threadIdx.x; i < c.rows * c.length; i += gridDim.x * 256LL) {
    const std::int64_t row = i / c.length;
    const std::int64_t j = i % c.length;
    const T* const keys = out + row * c.k;
    const std::int32_t* const indices = c.indices_out + row * c.k;
    if (in[i] > keys[c.k - 1] || (in[i] == keys[c.k - 1] && j <= indices[c.k - 1])) atomicAdd(kept, 1);
    if (j >= c.k) continue;
    const bool real = indices[j] >= 0 && indices[j] < c.length && in[row * c.length + indices[j]] == keys[j];
    const bool in_order = j == 0 || keys[j - 1] > keys[j] || (keys[j - 1] == keys[j] && indices[j - 1] < indices[j]);
    if (!real || !in_order) atomicAdd(wrong, 1);
  }
}

}  // namespace

bool is_top_k(const TopK& c, cudaStream_t stream) {
  unsigned long long* counts = nullptr;
  cudaMalloc(&counts, 2 * sizeof *counts);
  cudaMemsetAsync(counts, 0, 2 * sizeof *counts, stream);
  with_keys(c, [&](auto in, auto out) { check<<<4096, 256, 0, stream>>>(in, out, c, counts, counts + 1); });
  unsigned long long found[2] = {1, 0};
  cudaMemcpyAsync(found, counts, sizeof found, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  cudaFree(counts);
  return found[0] == 0 && found[1] == static_cast<unsigned long long>(c.rows * c.k);
}

#if CUB_VERSION >= 300600

bool has_top_k() { return true; }

void top_k(Temporary& t, const TopK& c) {
  namespace execution = cuda::execution;
  const cuda::std::execution::env env{
      cuda::stream_ref(t.stream),
      execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted)};
  with_keys(c, [&](auto in, auto out) {
    cub::DeviceTopK::MaxPairs(t.memory, t.bytes, in, out, cuda::counting_iterator<std::int32_t>(0), c.indices_out,
                              static_cast<std::uint32_t>(c.length), static_cast<std::uint32_t>(c.k), env);
  });
}

// The unsorted results lie at the front of the temporary memory, and the two steps share the rest.
void sorted_top_k(Temporary& t, const TopK& c) {
  const std::size_t column = (c.k * 4 + 255) / 256 * 256;
  char* const memory = static_cast<char*>(t.memory);
  TopK unsorted = c;
  Temporary selecting = t;
  if (memory != nullptr) {
    unsorted.keys_out = memory;
    unsorted.indices_out = reinterpret_cast<std::int32_t*>(memory + column);
    selecting = {memory + 2 * column, t.bytes - 2 * column, t.stream};
  }
  Temporary sorting = selecting;
  top_k(selecting, unsorted);
  cub::DeviceRadixSort::SortPairsDescending(sorting.memory, sorting.bytes, static_cast<float*>(unsorted.keys_out),
                                            static_cast<float*>(c.keys_out), unsorted.indices_out, c.indices_out,
                                            static_cast<std::uint32_t>(c.k), 0, 32, t.stream);
  if (memory == nullptr) t.bytes = 2 * column + std::max(selecting.bytes, sorting.bytes);
}

namespace {

template <int Length, int K>
void batched_if_equal(Temporary& t, const TopK& c) {
  if (c.length != Length || c.k != K) return;
  namespace execution = cuda::execution;
  const cuda::std::execution::env env{
      cuda::stream_ref(t.stream),
      execution::require(execution::determinism::not_guaranteed, execution::tie_break::unspecified,
                         execution::output_ordering::sorted)};
  const auto rows = [](auto* first, std::int64_t step) {
    return cuda::make_strided_iterator(cuda::make_counting_iterator(first), step);
  };
  (void)cub::DeviceBatchedTopK::MaxPairs(
      t.memory, t.bytes, rows(static_cast<const float*>(c.keys_in), Length), rows(static_cast<float*>(c.keys_out), K),
      cuda::make_constant_iterator(cuda::counting_iterator<std::int32_t>(0)), rows(c.indices_out, K),
      cuda::args::constant<Length>{}, cuda::args::constant<K>{}, c.rows, env);
}

}  // namespace

void batched_top_k(Temporary& t, const TopK& c) {
  batched_if_equal<64, 4>(t, c);
  batched_if_equal<256, 8>(t, c);
  batched_if_equal<4096, 32>(t, c);
  batched_if_equal<4096, 256>(t, c);
  batched_if_equal<131072, 50>(t, c);
  batched_if_equal<131072, 2048>(t, c);
}

#else

bool has_top_k() { return false; }
void top_k(Temporary&, const TopK&) {}
void sorted_top_k(Temporary&, const TopK&) {}
void batched_top_k(Temporary&, const TopK&) {}

#endif

}  // namespace peer
