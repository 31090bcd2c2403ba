// The instructions that Kiln takes from cuda::ptx and from CUDA's pipeline primitives.
//
// They are defined in ptx.lib.cu, a library unit. Core compiles that once for each architecture and the link inlines
// it, so a kernel does not spend time parsing those headers for each new shape.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln::ptx {

// The special registers %nsmid and %dynamic_smem_size.
unsigned multiprocessors();
unsigned dynamic_shared_bytes();

#if __CUDA_ARCH__ >= 800
// Asynchronous copies by single threads (cp.async). Both addresses are aligned to the size of the copy.
void start_copy_4(void* shared, const void* global);
void start_copy_16(void* shared, const void* global);
// Waits for all the copies that this thread has started.
void finish_copies();
#endif

#if __CUDA_ARCH__ >= 900
// Bulk copies (TMA), which one thread starts for many. Addresses and sizes are multiples of 16 bytes.
//
// A bulk load reports to an mbarrier in shared memory. One thread waits there, and that ends the barrier's phase, whose
// number alternates between 0 and 1.
using Mbarrier = unsigned long long;
void init_mbarrier(Mbarrier* barrier);
void invalidate_mbarrier(Mbarrier* barrier);  // It may then be initialised again.
void start_bulk_load(void* shared, const void* global, unsigned bytes, Mbarrier* barrier);
void finish_bulk_loads(Mbarrier* barrier, unsigned phase);

// Orders the ordinary accesses to shared memory that come before it with the bulk copies that come after it.
void fence_before_bulk_copy();
// The same for global memory, which a kernel needs if it bulk-loads what it has itself stored.
void fence_before_bulk_reload();

void start_bulk_store(void* global, const void* shared, unsigned bytes);
// Waits until this thread's bulk stores, but for the last `Pending`, have read their source. `Pending` is 0 or 1.
template <int Pending>
void wait_for_bulk_stores();
#endif

}  // namespace kiln::ptx
