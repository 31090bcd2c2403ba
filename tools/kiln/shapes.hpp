// The common shapes of an algorithm, worked out from its parameter table.
#pragma once

#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::cli {

// Items of each size, or every real type if the algorithm's kernels tell them apart.
std::vector<std::string> common_item_types(const kiln_algorithm_info& algorithm);

// Arguments for calls on plain arrays whose first items are of this type, which they borrow. They cover each optional
// parameter given and not, flags of 0 and 1, folds that commute and not, and 32- and 64-bit integers. Items of a second
// kind, such as a sort's values, are like the first or take 4 or 8 bytes. Many calls share a shape, and the algorithm
// may refuse some.
std::vector<std::vector<kiln_arg>> common_calls(const kiln_algorithm_info& algorithm, const Type& item);

}  // namespace kiln::cli
