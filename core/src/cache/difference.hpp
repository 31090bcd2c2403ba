#pragma once

#include "record/record.hpp"

namespace kiln::core {

// A sentence for each parameter in which the call `here` differs from the stored call `there`. Within an iterator, it
// names the innermost part that differs.
std::vector<std::string> differences(const RecordedCall& here, const RecordedCall& there);

}  // namespace kiln::core
