/* Deduplication of 100-byte records, keeping the newest. */
#ifndef JOBS_DEDUPLICATE_H
#define JOBS_DEDUPLICATE_H

#include <kiln/kiln.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct record {
  uint32_t id;
  uint32_t time;
  char payload[92];
} record;

size_t deduplicate_workspace_bytes(uint32_t n);

/* Writes the record with the greatest time for each id to `out`, in order of ids, and their number to `*kept` on the
 * host. Among equal times, the last in `records` wins. `workspace` is in the target's memory, aligned to 8 bytes.
 * `out` is ready once the work on `stream` is done. */
kiln_status deduplicate(kiln_runtime* runtime, kiln_target target, kiln_stream stream, const record* records,
                        uint32_t n, void* workspace, record* out, int64_t* kept);

#ifdef __cplusplus
}
#endif

#endif
