#pragma once

#include "descriptors/type.hpp"

namespace kiln::core {

// Works out from a type's parts which of its bytes are fields and which are bools, and what its gaps may hold.
void map_bytes(Type& type);

}  // namespace kiln::core
