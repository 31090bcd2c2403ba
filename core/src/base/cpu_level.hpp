// The instruction levels that host code is built for. Code for one level runs on that and every higher one.
#pragma once

#include <array>
#include <string_view>

namespace kiln::core {

// Their names, from the lowest. On x86-64 they are those of its ABI, and of the compilers' -march.
#ifdef __x86_64__
constexpr std::array<std::string_view, 4> kCpuLevels{"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"};
#else
constexpr std::array<std::string_view, 1> kCpuLevels{"baseline"};
#endif

// The index of the highest level that this machine runs.
inline std::size_t machine_cpu_level() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("x86-64-v4")) return 3;
  if (__builtin_cpu_supports("x86-64-v3")) return 2;
  if (__builtin_cpu_supports("x86-64-v2")) return 1;
#endif
  return 0;
}

}  // namespace kiln::core
