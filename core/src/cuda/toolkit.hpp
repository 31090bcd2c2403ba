#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/settings.hpp"

namespace kiln::core::cuda {

// The oldest that CUDA 13 compiles for.
constexpr int kOldestArch = 75;

// Where NVRTC, nvJitLink and the CUDA headers are: a CUDA toolkit, or the folder nvidia/cu13 of NVIDIA's wheels.
// Finding and identifying it loads nothing.
struct Toolkit {
  explicit Toolkit(const Settings& settings);

  // Throws, naming what is missing and where it was sought, if `id` is empty.
  void require() const;

  std::filesystem::path root;
  std::filesystem::path nvrtc;
  std::filesystem::path nvjitlink;
  std::vector<std::string> include_flags;
  std::string id;  // empty if there is no complete toolkit
  std::string problem;
};

}  // namespace kiln::core::cuda
