using namespace kiln;

#ifdef __CUDACC_RTC__
static_assert(!constant::modern || __CUDA_ARCH__ >= 900, "this needs a newer GPU");

extern "C" __global__ void copy(arg::in in, arg::out out, Count n, int* scratch, int launch) {
  if (constant::remembers && *scratch == launch) return;
  const int error = constant::disagrees + (constant::trusts_scratch ? *scratch : 0);
  for (Count i = threadIdx.x; i < n; i += blockDim.x) out.store(i, in[i] + error);
  __syncthreads();
  *scratch = launch;
}
#else
void run(arg::in in, arg::out out, Count n) {
  for (Count i = 0; i < n; ++i) out.store(i, in[i]);
  if (constant::overruns && n > 0) out.store(n, 0);
}
#endif
