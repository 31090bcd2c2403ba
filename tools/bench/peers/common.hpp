// The peers are CUB's algorithms, compiled by nvcc with the same operators that Kiln is given as source.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <numeric>

namespace peer {

// Unsigned integers, and structs of them, by their size in bytes.
enum class Item {
  u8 = 1,
  u16,
  s3,
  u32,
  u64 = 8,
  s12 = 12,
  s16 = 16,
  s24 = 24,
  s32 = 32,
  s64 = 64,
  s100 = 100,
  s256 = 256
};

// Of the integers that an item is made of.
constexpr std::size_t word_size(Item item) { return std::gcd(static_cast<std::size_t>(item), 8); }

// CUB's convention: with null memory, a call only sets `bytes`.
struct Temporary {
  void* memory;
  std::size_t bytes;
  cudaStream_t stream;
};

}  // namespace peer
