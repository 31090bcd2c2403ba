#pragma once

#include "cache/inputs.hpp"

namespace kiln::core::host {

// Notes the files that a compile in `folder` read or looked for. `rule` is the makefile rule that its -MD option wrote,
// and `verbose` is what the same compiler prints for -E -v, which names its search path and the programs that it runs.
void note_headers(Inputs& inputs, const std::filesystem::path& folder, std::string_view rule,
                  const std::string& verbose);

}  // namespace kiln::core::host
