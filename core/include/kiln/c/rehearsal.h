/* Testing a plugin's launches on a machine with no GPU. The conformance kit uses this. */
#ifndef KILN_C_REHEARSAL_H
#define KILN_C_REHEARSAL_H

#include "kiln/c/call.h"

/* Compiles for the architecture `arch`, such as 90, and has the plugin create a plan and launch it, with nothing behind
 * the module or the queue. It needs no driver, and touches none of the memory that the arguments point to.
 *
 * `args` holds `call_count` calls of `arg_count` arguments each, which must all fit the plan of the first. It fails
 * with KILN_ERROR_PLUGIN if the plugin asks for a kernel that does not exist, or gives one an argument too many or too
 * few, of the wrong size, or in the place of another parameter. That last test cannot be made if a macro hides which
 * namespace a kernel is in. If all else is right, the status is then KILN_ERROR_UNSUPPORTED. */
KILN_API kiln_status kiln_rehearse(kiln_runtime* runtime, int arch, const char* algorithm, const kiln_arg* args,
                                   size_t arg_count, size_t call_count);

#endif
