// The library unit behind ptx.cuh.
#define CCCL_DISABLE_FP16_SUPPORT  // Its constants would make this unit, and so every link, slower.
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>

#include <cuda/ptx>

#include "kiln/device/ptx.cuh"

namespace kiln::ptx {

using namespace cuda::ptx;

unsigned multiprocessors() { return get_sreg_nsmid(); }
unsigned dynamic_shared_bytes() { return get_sreg_dynamic_smem_size(); }

#if __CUDA_ARCH__ >= 800
void start_copy_4(void* shared, const void* global) { __pipeline_memcpy_async(shared, global, 4); }
void start_copy_16(void* shared, const void* global) { __pipeline_memcpy_async(shared, global, 16); }

void finish_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}
#endif

#if __CUDA_ARCH__ >= 900
void init_mbarrier(Mbarrier* barrier) { mbarrier_init(barrier, 1); }
void invalidate_mbarrier(Mbarrier* barrier) { __mbarrier_inval(barrier); }

// The destination must be `space_shared`, which is shared::cta. With `space_cluster`, sm_120 makes each copy a slow
// call into the driver.
void start_bulk_load(void* shared, const void* global, unsigned bytes, Mbarrier* barrier) {
  mbarrier_expect_tx(sem_relaxed, scope_cta, space_shared, barrier, bytes);
  cp_async_bulk(space_shared, space_global, shared, global, bytes, barrier);
}

void finish_bulk_loads(Mbarrier* barrier, unsigned phase) {
  mbarrier_arrive(barrier);
  while (!mbarrier_try_wait_parity(barrier, phase)) {
  }
}

void fence_before_bulk_copy() { fence_proxy_async(space_shared); }
void fence_before_bulk_reload() { fence_proxy_async(space_global); }

void start_bulk_store(void* global, const void* shared, unsigned bytes) {
  cp_async_bulk(space_global, space_shared, global, shared, bytes);
  cp_async_bulk_commit_group();
}

template <int Pending>
void wait_for_bulk_stores() {
  cp_async_bulk_wait_group_read(n32_t<Pending>{});
}
template void wait_for_bulk_stores<0>();
template void wait_for_bulk_stores<1>();
#endif

}  // namespace kiln::ptx
