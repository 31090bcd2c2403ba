#pragma once

#include "cache/inputs.hpp"
#include "codegen/unit.hpp"
#include "cuda/toolkit.hpp"

namespace kiln::core::cuda {

// With this flag, a unit does without libcu++. See kiln/jit/std_on_device.hpp.
constexpr std::string_view kLeanFlag = "-DKILN_LEAN";

// The flags that NVRTC takes from the environment, and adds to those of every compile.
std::string appended_flags();

// Notes the files that NVRTC may have read, or looked for, to compile this unit. NVRTC cannot list them, so this
// follows every header that the text names.
void note_headers(Inputs& inputs, const Toolkit& toolkit, const Unit& unit);

}  // namespace kiln::core::cuda
