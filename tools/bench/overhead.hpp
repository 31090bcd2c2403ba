// For the cases that time the host.
#pragma once

#include <chrono>

#include "cases.hpp"

namespace bench {

template <class Work>
double wall_us(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

// Builds the algorithm with an operator that differs for each `variant`.
kiln::Plan build(const kiln::Executor& on, const std::string& algorithm, const Item& item, int variant);

// From opening a runtime to the plan of variant 0 on u32, in another process, which finds it in the cache.
double time_cached_start(const std::string& algorithm);

}  // namespace bench
