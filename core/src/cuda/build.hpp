#pragma once

#include "cache/cache.hpp"
#include "codegen/unit.hpp"
#include "cuda/toolkit.hpp"

namespace kiln::core::cuda {

struct Architectures {
  int features;  // what the code may use
  int machine;   // what the cubin runs on
};

// The cubin of two units. Each unit, and their link, is cached under its own inputs.
Bytes build_cubin(Cache& cache, const Toolkit& toolkit, const std::string& algorithm, const Unit& kernel,
                  const Unit& operands, Architectures arch);

}  // namespace kiln::core::cuda
