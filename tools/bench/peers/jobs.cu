#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/functional>
#include <stdexcept>

#include "jobs.hpp"

namespace peer {
namespace {

using std::int32_t, std::int64_t, std::uint16_t, std::uint32_t, std::uint64_t;

constexpr int kBlocks = 4096;
constexpr int kThreads = 256;
constexpr int kRecordWords = 25;

#define FOR_EACH_INDEX(i, n) for (int64_t i = blockIdx.x * kThreads + threadIdx.x; i < (n); i += kBlocks * kThreads)

// Cuts arrays from a job's temporary memory. CUB's own storage is what is left.
class Arrays {
 public:
  explicit Arrays(Temporary& temporary) : temporary_(temporary) {}

  template <class T>
  T* take(std::size_t count) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(temporary_.memory) + used_;
    used_ += (count * sizeof(T) + 511) / 512 * 512;
    return reinterpret_cast<T*>(address);
  }

  // Calls `step(memory, bytes)`, a CUB algorithm, or only finds its size.
  template <class Step>
  void run(Step step) {
    std::size_t bytes = sizing() ? 0 : temporary_.bytes - used_;
    const cudaError_t error = step(sizing() ? nullptr : take<char>(0), bytes);
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
    if (sizing()) temporary_.bytes = std::max(temporary_.bytes, used_ + bytes);
  }

  bool sizing() const { return temporary_.memory == nullptr; }

 private:
  Temporary& temporary_;
  std::size_t used_ = 0;
};

struct Totals {
  int64_t sum;
  int64_t count;
  int32_t least;
};

struct Single {
  __host__ __device__ Totals operator()(int32_t x) const { return {x, 1, x}; }
};

struct Merge {
  __device__ Totals operator()(const Totals& a, const Totals& b) const {
    return {a.sum + b.sum, a.count + b.count, min(a.least, b.least)};
  }
};

// An output iterator that spreads a packed key, or the totals, over their columns.
template <class T>
struct Columns : std::iterator_traits<T*> {
  __device__ Columns operator[](int64_t i) const { return {{}, out, row + i}; }
  __device__ void operator=(uint64_t key) const { out.first[row] = key >> 32, out.second[row] = key; }
  __device__ void operator=(const Totals& x) const {
    out.sums[row] = x.sum, out.counts[row] = x.count, out.minima[row] = x.least;
  }

  Groups out;
  int64_t row;
};

__global__ void pack_keys(Table table, uint64_t* keys) {
  FOR_EACH_INDEX(i, table.rows) keys[i] = uint64_t(table.first[i]) << 32 | table.second[i];
}

struct ToStep {
  __device__ float2 operator()(uint16_t x) const { return {1 - weight, weight * __uint_as_float(uint32_t{x} << 16)}; }
  float weight;
};

struct Compose {
  __device__ float2 operator()(float2 a, float2 b) const { return {a.x * b.x, fmaf(b.x, a.y, b.y)}; }
};

// The carry is applied on the way out, which needs no kernel between the chunks.
struct Apply {
  __device__ float operator()(float2 step) const { return fmaf(step.x, __ldg(carry), step.y); }
  const float* carry;
};

__global__ void extract(const uint32_t* __restrict__ records, uint32_t n, uint32_t* ids, uint64_t* stamps) {
  FOR_EACH_INDEX(i, n) {
    ids[i] = records[i * kRecordWords];
    stamps[i] = uint64_t{records[i * kRecordWords + 1]} << 32 | i;
  }
}

// A thread writes four words at once.
__global__ void gather(const uint32_t* __restrict__ records, const uint64_t* __restrict__ newest, const int64_t* kept,
                       uint32_t* __restrict__ out) {
  const auto word = [&](uint64_t w) {
    return records[(newest[w / kRecordWords] & UINT32_MAX) * kRecordWords + w % kRecordWords];
  };
  const int64_t words = *kept * kRecordWords;
  FOR_EACH_INDEX(i, words / 4) {
    reinterpret_cast<uint4*>(out)[i] = {word(4 * i), word(4 * i + 1), word(4 * i + 2), word(4 * i + 3)};
  }
  FOR_EACH_INDEX(i, words % 4) out[words - 1 - i] = word(words - 1 - i);
}

__global__ void limit_groups(Table table, uint32_t groups) {
  FOR_EACH_INDEX(i, table.rows) {
    const uint32_t group = uint32_t(table.first[i]) % groups;
    table.first[i] = group / 5, table.second[i] = group % 5;
  }
}

// The magnitudes are from 0.5 to 1.
__global__ void limit_samples(uint16_t* samples, int64_t n) {
  FOR_EACH_INDEX(i, n) samples[i] = (samples[i] & 0x807F) | 0x3F00;
}

__global__ void limit_ids(uint32_t* records, uint32_t n, uint32_t ids) {
  FOR_EACH_INDEX(i, n) records[i * kRecordWords] %= ids;
}

__device__ int far_apart;

__global__ void compare(const float* a, const float* b, int64_t n, float tolerance) {
  FOR_EACH_INDEX(i, n) {
    if (!(fabsf(a[i] - b[i]) <= tolerance)) far_apart = 1;
  }
}

}  // namespace

void group_by(Temporary& t, const Table& table, const Groups& out) {
  Arrays arrays(t);
  auto* const keys = arrays.take<uint64_t>(table.rows);
  auto* const sorted_keys = arrays.take<uint64_t>(table.rows);
  auto* const sorted_values = arrays.take<int32_t>(table.rows);
  if (!arrays.sizing()) pack_keys<<<kBlocks, kThreads, 0, t.stream>>>(table, keys);
  arrays.run([&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, sorted_keys, table.values, sorted_values, table.rows, 0,
                                           64, t.stream);
  });
  arrays.run([&](void* memory, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(memory, bytes, sorted_keys, Columns<uint64_t>{{}, out, 0},
                                          thrust::make_transform_iterator(sorted_values, Single{}),
                                          Columns<Totals>{{}, out, 0}, out.size, Merge{}, table.rows, t.stream);
  });
}

void moving_average(Temporary& t, const uint16_t* samples, float* averages, int64_t n, int64_t chunk, float weight) {
  Arrays arrays(t);
  auto* const zero = arrays.take<float>(1);
  if (!arrays.sizing()) cudaMemsetAsync(zero, 0, sizeof *zero, t.stream);
  for (int64_t first = 0; first < n; first += chunk) {
    const auto in = thrust::make_transform_iterator(samples + first, ToStep{weight});
    const auto out =
        thrust::make_transform_output_iterator(averages + first, Apply{first > 0 ? averages + first - 1 : zero});
    arrays.run([&](void* memory, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveScan(memory, bytes, in, out, Compose{}, uint32_t(std::min(chunk, n - first)),
                                            t.stream);
    });
  }
}

void deduplicate(Temporary& t, const uint32_t* records, uint32_t n, uint32_t* out, int64_t* kept) {
  Arrays arrays(t);
  auto* const ids = arrays.take<uint32_t>(n);
  auto* const sorted_ids = arrays.take<uint32_t>(n);
  auto* const stamps = arrays.take<uint64_t>(n);
  auto* const sorted_stamps = arrays.take<uint64_t>(n);
  auto* const newest = stamps;
  if (!arrays.sizing()) extract<<<kBlocks, kThreads, 0, t.stream>>>(records, n, ids, stamps);
  arrays.run([&](void* memory, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, ids, sorted_ids, stamps, sorted_stamps, n, 0, 32, t.stream);
  });
  arrays.run([&](void* memory, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(memory, bytes, sorted_ids, thrust::discard_iterator<uint32_t>(),
                                          sorted_stamps, newest, kept, cuda::maximum<>{}, n, t.stream);
  });
  if (!arrays.sizing()) gather<<<kBlocks, kThreads, 0, t.stream>>>(records, newest, kept, out);
}

void shape_table(const Table& table, uint32_t groups, cudaStream_t stream) {
  limit_groups<<<kBlocks, kThreads, 0, stream>>>(table, groups);
}

void shape_samples(uint16_t* samples, int64_t n, cudaStream_t stream) {
  limit_samples<<<kBlocks, kThreads, 0, stream>>>(samples, n);
}

void shape_records(uint32_t* records, uint32_t n, uint32_t ids, cudaStream_t stream) {
  limit_ids<<<kBlocks, kThreads, 0, stream>>>(records, n, ids);
}

bool all_close(const float* a, const float* b, int64_t n, float tolerance, cudaStream_t stream) {
  int found = 0;
  cudaMemcpyToSymbolAsync(far_apart, &found, sizeof found, 0, cudaMemcpyHostToDevice, stream);
  compare<<<kBlocks, kThreads, 0, stream>>>(a, b, n, tolerance);
  cudaMemcpyFromSymbolAsync(&found, far_apart, sizeof found, 0, cudaMemcpyDeviceToHost, stream);
  return cudaStreamSynchronize(stream) == cudaSuccess && found == 0;
}

}  // namespace peer
