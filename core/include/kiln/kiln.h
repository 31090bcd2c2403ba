/* Kiln's C API.
 *
 * Errors: a function that can fail returns a kiln_status and leaves its outputs untouched when it does.
 * Ownership: a handle that comes back through an `out` parameter is the caller's, who releases it once. A handle keeps
 * alive whatever it was made from. Releasing NULL does nothing.
 * Threads: descriptors and plans are immutable, and every function may be called from any thread.
 */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include "kiln/c/cache.h"
#include "kiln/c/call.h"
#include "kiln/c/iterator.h"
#include "kiln/c/memory.h"
#include "kiln/c/operator.h"
#include "kiln/c/plugins.h"
#include "kiln/c/runtime.h"
#include "kiln/c/status.h"
#include "kiln/c/stream.h"
#include "kiln/c/type.h"

#endif
