#include "kiln/device/pacing.cuh"

using namespace kiln;

// It uses the forms of the pacing functions that take no kiln::Pacing.
extern "C" __global__ void greedy(arg::in in, Count n) {
  stagger<1>(blockIdx.x);
  prefetch_ahead(in, 0, constant::tile, n);
}
