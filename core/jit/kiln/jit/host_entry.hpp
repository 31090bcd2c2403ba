// Calls a plugin's host variant with arguments in the form that a kernel takes them.
#pragma once

#include <utility>

namespace kiln::jit {

template <class... Parameters>
void enter(void (*run)(Parameters...), void* const* arguments) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    run(*static_cast<const Parameters*>(arguments[I])...);
  }(std::index_sequence_for<Parameters...>{});
}

}  // namespace kiln::jit
