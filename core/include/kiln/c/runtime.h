/* The runtime: settings, plugins, and the caches of built plans. */
#ifndef KILN_C_RUNTIME_H
#define KILN_C_RUNTIME_H

#include "kiln/c/parameter.h"

typedef struct kiln_runtime kiln_runtime;

/* A setting by the name of its environment variable, such as {"KILN_CACHE_DIR", "/scratch/kiln"}. A path may start with
 * ~. A value that is NULL or empty means the default. */
typedef struct kiln_setting {
  const char* name;
  const char* value;
} kiln_setting;

/* What a runtime has done since it was opened. */
typedef struct kiln_counters {
  size_t size;              /* set to sizeof(kiln_counters) before the call */
  uint64_t kernel_compiles; /* kernel units, and the library units that they link */
  uint64_t operand_compiles;
  uint64_t links;      /* finished programs: GPU links and host compiles */
  uint64_t cache_hits; /* finished programs that came from disk */
} kiln_counters;

/* Valid while the runtime is open. */
typedef struct kiln_algorithm_info {
  size_t size; /* set to sizeof(kiln_algorithm_info) before the call */
  const char* name;
  const char* version;
  const char* file;
  const kiln_parameter* parameters;
  size_t parameter_count;
  const char* description;                   /* what it does, or "" */
  const char* const* parameter_descriptions; /* one for each parameter, of which any may be "" */
} kiln_algorithm_info;

/* Settings given here override the environment. Nothing is loaded, and no file is touched, until it is needed. */
KILN_API kiln_status kiln_runtime_open(const kiln_setting* settings, size_t setting_count, kiln_runtime** out);

/* No other call on the runtime may be under way. Plans that the caller holds go on working. */
KILN_API void kiln_runtime_close(kiln_runtime* runtime);

/* Loads a plugin from outside the search path. Loading the same file again does nothing. */
KILN_API kiln_status kiln_runtime_load_plugin(kiln_runtime* runtime, const char* file);

/* Finds an algorithm, loading its plugin if need be. */
KILN_API kiln_status kiln_runtime_algorithm(kiln_runtime* runtime, const char* name, kiln_algorithm_info* info);

KILN_API kiln_status kiln_runtime_counters(kiln_runtime* runtime, kiln_counters* counters);

#endif
