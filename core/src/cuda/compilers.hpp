#pragma once

#include <span>
#include <string>

#include "codegen/unit.hpp"
#include "cuda/toolkit.hpp"

namespace kiln::core::cuda {

// Each loads the toolkit's libraries on first use, for the life of the process, and is safe for any number of threads.

// Compiling or linking for any other architecture throws KILN_ERROR_TOOLCHAIN.
std::span<const int> supported_architectures(const Toolkit& toolkit);

std::vector<std::string> compile_options(const Unit& unit, int arch);
std::string compile_to_ltoir(const Toolkit& toolkit, const Unit& unit, int arch);

std::vector<std::string> link_options(const Unit& operands, int arch);
std::string link_to_cubin(const Toolkit& toolkit, std::span<const std::string_view> units, const Unit& operands,
                          int arch);

}  // namespace kiln::core::cuda
