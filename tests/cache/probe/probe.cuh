#include "edition.cuh"

// It goes through shared memory so that there is some to report.
extern "C" __global__ void probe(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op) {
  volatile __shared__ int lanes[256];
  lanes[threadIdx.x] = threadIdx.x;
  for (kiln::Count i = lanes[threadIdx.x]; i < n; i += blockDim.x) out.store(i, op(in[i]));
}
