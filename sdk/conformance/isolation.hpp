// Running a plugin's code where a crash or an endless loop cannot take the checker with it.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>

namespace kiln::conformance {

// The code crashed, ended its process, or ran out of time. It must not be run again outside isolation.
struct Died : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Runs `body` in a forked process, and throws what it threw: a Skip, a kiln::Error, or else a runtime_error. Nothing
// else comes back. `body` must not use the GPU, because a forked process cannot use a driver that its parent started.
void isolated(std::chrono::seconds limit, const std::function<void()>& body);

}  // namespace kiln::conformance
