#pragma once

#include <functional>

#include "kiln/c/target.h"

namespace kiln::conformance {

// Captures what `enqueue` puts on the stream as a CUDA graph. It then calls `use` with a function that replays the
// graph and waits for it.
void with_graph(const std::function<void(kiln_stream)>& enqueue,
                const std::function<void(const std::function<void()>& replay)>& use);

}  // namespace kiln::conformance
