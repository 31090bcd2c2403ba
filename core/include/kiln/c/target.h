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
} kiln_device_info;

/* Describes a GPU, or fails with KILN_ERROR_NO_DEVICE and says why there is none. */
KILN_API kiln_status kiln_device(int32_t device, kiln_device_info* info);

#endif
