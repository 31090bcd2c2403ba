#include "tools.hpp"

namespace peer {
namespace {

constexpr int kBlocks = 2048;
constexpr int kThreads = 256;

__device__ int differences;

// SplitMix64's finaliser.
__global__ void fill(std::uint64_t* words, std::size_t count, std::uint64_t seed) {
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += kBlocks * kThreads) {
    std::uint64_t z = (i + (seed << 40)) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    words[i] = z ^ z >> 31;
  }
}

__global__ void compare(const char* a, const char* b, std::size_t bytes) {
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < bytes; i += kBlocks * kThreads) {
    if (a[i] != b[i]) differences = 1;
  }
}

struct Argument {
  char bytes[kEmptyArgumentBytes];
};
__global__ void empty(Argument) {}

}  // namespace

void fill_random(void* memory, std::size_t bytes, std::uint64_t seed, cudaStream_t stream) {
  fill<<<kBlocks, kThreads, 0, stream>>>(static_cast<std::uint64_t*>(memory), (bytes + 7) / 8, seed);
}

bool same_bytes(const void* a, const void* b, std::size_t bytes, cudaStream_t stream) {
  int found = 0;
  cudaMemcpyToSymbolAsync(differences, &found, sizeof found, 0, cudaMemcpyHostToDevice, stream);
  compare<<<kBlocks, kThreads, 0, stream>>>(static_cast<const char*>(a), static_cast<const char*>(b), bytes);
  cudaMemcpyFromSymbolAsync(&found, differences, sizeof found, 0, cudaMemcpyDeviceToHost, stream);
  return cudaStreamSynchronize(stream) == cudaSuccess && found == 0;
}

const void* empty_kernel() { return reinterpret_cast<const void*>(empty); }

}  // namespace peer
