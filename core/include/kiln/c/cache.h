/* Filling the cache ahead of time, and keeping a host's own blobs in it. */
#ifndef KILN_C_CACHE_H
#define KILN_C_CACHE_H

#include "kiln/c/call.h"

/* Like kiln_precompile(), but compiles only the kernel unit, which is the slow part. Any later build whose operands
 * have the same shapes then costs a link. The operators' code is not compiled. The host target has no such unit. */
KILN_API kiln_status kiln_cache_warm(kiln_runtime* runtime, kiln_target target, const char* algorithm,
                                     const kiln_arg* args, size_t arg_count);

/* kiln_precompile() for a call that a cache or a bundle has recorded, for whichever target. `request` is the text that
 * `kiln cache show --request` prints. */
KILN_API kiln_status kiln_cache_rebuild(kiln_runtime* runtime, kiln_target target, const char* request);

/* The rest is for blobs, such as operators that another compiler made. They are checksummed, evicted,
 * listed and bundled like Kiln's builds. None of it loads a compiler, a plugin or the driver. A cache that is off or
 * in trouble is no error: kiln_cache_put() keeps nothing, and kiln_cache_get() misses. */

/* Text that `kiln cache show` and `kiln cache diff` print, such as {"bytecode", "9f2c..."}. */
typedef struct kiln_key_part {
  const char* label;
  const char* value;
} kiln_key_part;

/* Everything that affects a blob. It is borrowed for the length of the call. */
typedef struct kiln_cache_key {
  size_t size;        /* sizeof(kiln_cache_key) */
  const char* owner;  /* keeps your blobs apart from others', and is listed as their algorithm: "python" */
  const char* target; /* what the blob is for, such as "sm_90", or NULL */
  const char*
      toolchain; /* what makes it, such as "numba-cuda 0.30". In a get, NULL or "" accepts any. So does a bundle. */
  const kiln_key_part* parts; /* their order matters */
  size_t part_count;
} kiln_cache_key;

typedef struct kiln_blob kiln_blob;

/* Sets *out to the blob, or to NULL if there is none. */
KILN_API kiln_status kiln_cache_get(kiln_runtime* runtime, const kiln_cache_key* key, const kiln_blob** out);

/* Copies the bytes into the cache, in place of any with the same key and toolchain. `build_microseconds` is what making
 * them took, which each later hit counts as time saved. */
KILN_API kiln_status kiln_cache_put(kiln_runtime* runtime, const kiln_cache_key* key, const void* data, size_t size,
                                    uint64_t build_microseconds);

/* The bytes are valid until the blob is released, which may be after the runtime is closed. */
KILN_API const void* kiln_blob_data(const kiln_blob* blob);
KILN_API size_t kiln_blob_size(const kiln_blob* blob);
KILN_API void kiln_blob_release(const kiln_blob* blob);

#endif
