/* Ordering work on streams, for hosts that link no CUDA library. On the host target there is nothing to wait for. */
#ifndef KILN_C_STREAM_H
#define KILN_C_STREAM_H

#include "kiln/c/target.h"

typedef struct kiln_event kiln_event;

KILN_API kiln_status kiln_synchronize(kiln_target target, kiln_stream stream);

/* Whether the stream's work is being captured into a graph instead of running. */
KILN_API kiln_status kiln_stream_is_captured(kiln_target target, kiln_stream stream, int* captured);

/* Makes later work on `stream` wait for the work already on `other`, without blocking the host. If `other` is being
 * captured, `stream` joins that capture, and `other` must wait for it in turn before the capture ends. If only `stream`
 * is being captured, this does nothing, since a graph does not depend on work outside it. */
KILN_API kiln_status kiln_stream_wait(kiln_target target, kiln_stream stream, kiln_stream other);

/* Marks the work that is now on `stream`. The event is NULL on the host target, and while the stream is being captured.
 */
KILN_API kiln_status kiln_event_record(kiln_target target, kiln_stream stream, kiln_event** out);

/* Blocks until the marked work is done, and frees the event, even if that work failed. Any thread may call it. */
KILN_API kiln_status kiln_event_finish(kiln_event* event);

#endif
