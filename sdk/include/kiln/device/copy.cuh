// Copies between global and shared memory, at any alignment: a block's (Loads and copy_out) and a warp's (warp_copy).
#pragma once

#include "kiln/device/block_copy.cuh"
#include "kiln/device/warp_copy.cuh"
