#pragma once

#include "runtime/runtime.hpp"

namespace kiln::core {

// See kiln_rehearse().
void rehearse(kiln_runtime& runtime, int arch, const char* algorithm, std::span<const Arguments> calls);

}  // namespace kiln::core
