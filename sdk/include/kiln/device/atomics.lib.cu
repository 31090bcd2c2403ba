// The library unit behind atomics.cuh.
#define CCCL_DISABLE_FP16_SUPPORT  // Its constants would make this unit, and so every link, slower.
#include <cuda/atomic>

#include "kiln/device/atomics.cuh"

namespace kiln {
namespace {

// The assumption removes the path that cuda::atomic_ref keeps for local memory.
template <class T>
KILN_INLINE cuda::atomic_ref<T, cuda::thread_scope_device> in_global_memory(T* number) {
  __builtin_assume(__isGlobal(number));
  return cuda::atomic_ref<T, cuda::thread_scope_device>(*number);
}

}  // namespace

unsigned long long load_relaxed(const unsigned long long* number) {
  return in_global_memory(const_cast<unsigned long long*>(number)).load(cuda::memory_order_relaxed);
}

void store_relaxed(unsigned long long* number, unsigned long long value) {
  in_global_memory(number).store(value, cuda::memory_order_relaxed);
}

unsigned load_acquire(const unsigned* counter) {
  return in_global_memory(const_cast<unsigned*>(counter)).load(cuda::memory_order_acquire);
}

unsigned fetch_add_acq_rel(unsigned* counter, unsigned amount) {
  return in_global_memory(counter).fetch_add(amount, cuda::memory_order_acq_rel);
}

}  // namespace kiln
