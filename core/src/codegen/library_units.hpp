// Parsing a header of CUB or libcu++ takes up to 1.5 s, which a kernel unit would pay again for each shape. Code that
// needs such headers, but knows nothing of the call, goes into a library unit instead. That is compiled once for an
// architecture, and the linker inlines its functions into the kernels.
#pragma once

#include "codegen/unit.hpp"

namespace kiln::core {

constexpr const char* kLibraryLabel = "library";

// A unit for each file X.lib.cu of the kernel unit whose header X.cuh it includes. They follow from the kernel unit
// alone, so a key that covers it covers them, and a cached program is found without this search.
std::vector<Unit> library_units(const Unit& kernel);

}  // namespace kiln::core
