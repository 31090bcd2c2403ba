/* What the manual's C snippets use without declaring it. Each returns NULL, or the message that it died with. */
#pragma once

#include "kiln/kiln.h"

#define C_SNIPPET(name) const char* name(kiln_target under_test, kiln_stream stream, float* in, float* out, int64_t n)

#ifndef __cplusplus
#define die(message) return message
#define kiln_target_cuda() under_test
#endif
