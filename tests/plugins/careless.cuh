using namespace kiln;

#ifdef __CUDACC_RTC__
struct Ballast {
  char bytes[5000];
};

namespace outer::inner {
extern "C" __global__ void copy(arg::in in, arg::out out, Count n, int*, Ballast) {
  for (Count i = threadIdx.x; i < n; i += blockDim.x) out.store(i, in[i]);
}
}  // namespace outer::inner

#define SCOPE elsewhere
namespace SCOPE {
extern "C" __global__ void hidden(arg::in in, arg::out out, Count n, int*, Ballast) {
  for (Count i = threadIdx.x; i < n; i += blockDim.x) out.store(i, in[i]);
}
}  // namespace SCOPE
#undef SCOPE
#else
#include <signal.h>
#include <unistd.h>

void run(arg::in in, arg::out out, Count n) {
  if (constant::crashes) raise(SIGSEGV);
  while (constant::hangs) pause();
  for (Count i = 0; i < n; ++i) out.store(i, in[i]);
}
#endif
