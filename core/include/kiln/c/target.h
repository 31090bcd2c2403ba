/* Targets: where an algorithm runs. */
#ifndef KILN_C_TARGET_H
#define KILN_C_TARGET_H

#include "kiln/c/status.h"

typedef enum kiln_target_kind { KILN_TARGET_CUDA, KILN_TARGET_HOST } kiln_target_kind;

/* As a device: that of the thread's current context, or device 0 if it has none. */
#define KILN_CURRENT_DEVICE (-1)

typedef struct kiln_target {
  kiln_target_kind kind;
  int32_t device; /* a CUDA ordinal, or KILN_CURRENT_DEVICE */
  int32_t arch;   /* 0 for the device's own. Otherwise use only the features and limits of this one: 75 for sm_75. */
} kiln_target;

/* A CUstream or cudaStream_t. NULL is the default stream. The host target ignores it, and returns when it is done. */
typedef void* kiln_stream;

static inline kiln_target kiln_target_cuda(void) {
  kiln_target target = {KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, 0};
  return target;
}

static inline kiln_target kiln_target_host(void) {
  kiln_target target = {KILN_TARGET_HOST, 0, 0};
  return target;
}

typedef struct kiln_device_info {
  size_t size; /* set to sizeof(kiln_device_info) before the call */
  char name[256];
  int32_t ordinal;
  int32_t arch;
  int32_t multiprocessors;
  int32_t shared_limit;            /* bytes of shared memory that a block may use */
  int64_t l2_bytes;                /* the size of the L2 cache */
  int64_t clock_hz;                /* the multiprocessors' highest clock rate, or 0 if the driver does not say */
  int64_t memory_bytes_per_second; /* the memory's peak bandwidth, or 0 if the driver does not say */
  int32_t memory_pools;            /* 1 if it has stream-ordered memory pools, which some virtual GPUs lack */
} kiln_device_info;

/* Describes a GPU. It fails with KILN_ERROR_NO_DEVICE if no driver is installed or there is no such GPU, and with
 * KILN_ERROR_DRIVER if the driver is too old or does not work. */
KILN_API kiln_status kiln_device(int32_t device, kiln_device_info* info);

#endif
