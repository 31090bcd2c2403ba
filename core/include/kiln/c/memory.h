/* Memory of a target, for hosts that link no CUDA library. Memory from any other source works as well. */
#ifndef KILN_C_MEMORY_H
#define KILN_C_MEMORY_H

#include "kiln/c/stream.h"

/* Aligned to 256 bytes. No bytes give NULL. */
KILN_API kiln_status kiln_allocate(kiln_target target, size_t bytes, void** out);
KILN_API kiln_status kiln_free(kiln_target target, void* memory);

/* Copies in any direction, after the work already on `stream`, and waits for the copy. */
KILN_API kiln_status kiln_copy(kiln_target target, void* to, const void* from, size_t bytes, kiln_stream stream);

/* The ordinal of the GPU that `memory` belongs to. */
KILN_API kiln_status kiln_device_of(const void* memory, int32_t* device);

#endif
