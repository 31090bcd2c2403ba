// The two ways in which blocks pass values to each other within one kernel. With Mailboxes, one block posts a value and
// others wait for it. With last_to_arrive, no block waits, and the last to finish reads what the others left.
#pragma once

#include "kiln/device/atomics.cuh"
#include "kiln/device/post_and_wait.cuh"
