// What follows from an architecture's number alone, so that building needs no GPU.
#pragma once

#include <vector>

#include "cuda/toolkit.hpp"

namespace kiln::core::cuda {

// The bytes of shared memory that a block may have.
int shared_limit(int arch);

// The architectures whose cubins run on a GPU of `arch`, best first: itself, and its lower minor versions.
std::vector<int> compatible_architectures(int arch);

// The best of those that the toolkit can build. If there is none, or no toolkit, this is `arch` itself, for which a
// bundle may still have a build.
int nearest_buildable(const Toolkit& toolkit, int arch);

}  // namespace kiln::core::cuda
