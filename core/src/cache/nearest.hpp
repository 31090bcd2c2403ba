// Explains a miss on a machine that cannot compile, by comparing the call with those that entries have recorded.
#pragma once

#include <span>

#include "cache/store.hpp"

namespace kiln::core {

// How the program that `key` and the recorded call `request` describe differs from the most similar of `stored`, which
// are programs of the same algorithm.
std::string describe_nearest(const Key& key, const std::string& request, std::span<const Entry> stored);

}  // namespace kiln::core
