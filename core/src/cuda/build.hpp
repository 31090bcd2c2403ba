#pragma once

#include "cache/cache.hpp"
#include "codegen/unit.hpp"
#include "cuda/toolkit.hpp"

namespace kiln::core::cuda {

struct Architectures {
  int features;  // what the code may use
  int machine;   // what the cubin runs on
};

// The LTO-IR of one unit.
BuildRef build_unit(Cache& cache, const Toolkit& toolkit, const std::string& algorithm, Key::Kind kind,
                    const Unit& unit, int arch);

// That of a kernel unit, and then that of each of its libraries.
std::vector<BuildRef> build_kernel_units(Cache& cache, const Toolkit& toolkit, const std::string& algorithm,
                                         const Unit& kernel, int arch);

// The cubin of a call's units. Each unit, and their link, is cached under its own inputs.
BuildRef build_cubin(Cache& cache, const Toolkit& toolkit, const Origin& origin, const Unit& kernel,
                     const Unit& operands, Architectures arch);

}  // namespace kiln::core::cuda
