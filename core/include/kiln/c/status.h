/* Status codes and error messages. */
#ifndef KILN_C_STATUS_H
#define KILN_C_STATUS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define KILN_API extern "C" __attribute__((visibility("default")))
#else
#define KILN_API extern __attribute__((visibility("default")))
#endif

typedef enum kiln_status {
  KILN_OK = 0,
  KILN_ERROR_ARGUMENT = 1,     /* a missing, malformed or misaligned argument */
  KILN_ERROR_TYPE = 2,         /* types that do not fit each other or the plan */
  KILN_ERROR_LIMIT = 3,        /* input past a documented limit */
  KILN_ERROR_OVERLAP = 4,      /* an output that overlaps another operand */
  KILN_ERROR_SCRATCH = 5,      /* less scratch than kiln_plan_scratch_size() asks for */
  KILN_ERROR_COMPILE = 6,      /* the message holds the compiler's log */
  KILN_ERROR_LINK = 7,         /* the message holds the linker's log */
  KILN_ERROR_NOT_FOUND = 8,    /* no plugin offers the algorithm */
  KILN_ERROR_PLUGIN = 9,       /* a plugin that cannot be loaded, or that failed */
  KILN_ERROR_UNSUPPORTED = 10, /* something that the chosen target cannot do */
  KILN_ERROR_TOOLCHAIN = 11,   /* a compiler or its headers are missing */
  KILN_ERROR_NO_DEVICE = 12,   /* no CUDA driver, or no such GPU */
  KILN_ERROR_DRIVER = 13,      /* a CUDA driver call failed */
  KILN_ERROR_MEMORY = 14,      /* out of host or device memory */
  KILN_ERROR_SYSTEM = 15,      /* any other failure */
  KILN_ERROR_FAULT = 16        /* an index out of range or a failed check, in an operator, an iterator or a kernel */
} kiln_status;

/* The message of this thread's latest failure. Valid until the thread's next failure. */
KILN_API const char* kiln_last_error(void);

/* The enumerator's name, such as "KILN_ERROR_TYPE". */
KILN_API const char* kiln_status_name(kiln_status status);

/* The library's version, "MAJOR.MINOR.PATCH". */
KILN_API const char* kiln_version(void);

#endif
