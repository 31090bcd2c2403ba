#pragma once

#include "kiln/plugin.h"

namespace kiln::core {

// What core offers to plugins.
extern const kiln_services kServices;

}  // namespace kiln::core
