#include "kiln/device/grid.cuh"

using namespace kiln;

// Each block counts the first bins in shared memory, where atomics are cheap.
extern "C" __global__ void histogram(arg::samples samples, Count n, arg::bin_of bin_of, arg::counts counts,
                                     Count bins) {
  constexpr Count room = 2048;
  __shared__ unsigned long long local[room];
  const Count local_bins = min(bins, room);
  for (int b = threadIdx.x; b < local_bins; b += blockDim.x) local[b] = 0;
  __syncthreads();

  for (Count i : grid_stride(n)) {
    const Count b = bin_of(samples[i]);
    if (b >= 0 && b < bins) atomicAdd(b < local_bins ? &local[b] : &counts[b], 1);
  }

  __syncthreads();
  for (int b = threadIdx.x; b < local_bins; b += blockDim.x) atomicAdd(&counts[b], local[b]);
}
