// Kernels that the benchmark needs for itself.
#pragma once

#include "common.hpp"

namespace peer {

// Rounds `bytes` up to a multiple of 8.
void fill_random(void* memory, std::size_t bytes, std::uint64_t seed, cudaStream_t stream);

// Waits for the stream.
bool same_bytes(const void* a, const void* b, std::size_t bytes, cudaStream_t stream);

// A kernel that does nothing, and takes one argument of kEmptyArgumentBytes: as much as Kiln's scan takes in all.
constexpr std::size_t kEmptyArgumentBytes = 416;
const void* empty_kernel();

}  // namespace peer
