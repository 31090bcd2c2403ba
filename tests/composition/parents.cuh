#include "kiln/device/grid.cuh"

extern "C" __global__ void mark(kiln::arg::out out, kiln::Count n) {
  for (const kiln::Count i : kiln::grid_stride(n)) out.store(i, -1);
}
