// Calls a plugin's host variant with arguments in the form that a kernel takes them.
#pragma once

#include <utility>

#include "kiln/jit/fault.hpp"

namespace kiln::jit {

// Returns false, and fills in `fault`, if the code reported one.
template <class... Parameters>
bool enter(void (*run)(Parameters...), void* const* arguments, Fault* fault) try {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    run(*static_cast<const Parameters*>(arguments[I])...);
  }(std::index_sequence_for<Parameters...>{});
  return true;
} catch (const Fault& thrown) {
  *fault = thrown;
  return false;
}

}  // namespace kiln::jit
