// Most arguments of a kernel are padded to one size, so a cubin cannot show that two of them were swapped. The compiler
// can, because each of an algorithm's parameters has a type of its own in the kernels' source.
#pragma once

#include <set>

#include "cuda/build.hpp"
#include "loader/algorithm.hpp"

namespace kiln::core {

// An argument that a launch gave a kernel.
struct Passed {
  static constexpr int kScratch = -1;

  auto operator<=>(const Passed&) const = default;

  std::string kernel;
  std::size_t position;
  int parameter;  // its index in the algorithm's table, or kScratch for a pointer into the scratch
};

// Parses the kernel unit again, with assertions about the type that each kernel declares for each of these. Throws
// KILN_ERROR_PLUGIN for a mismatch, and KILN_ERROR_UNSUPPORTED if the assertions cannot name a kernel.
void check_argument_types(Cache& cache, const cuda::Toolkit& toolkit, const Algorithm& algorithm, Unit kernels,
                          int arch, const std::set<Passed>& passed);

}  // namespace kiln::core
