#pragma once

#include "base/counted.hpp"
#include "base/error.hpp"

namespace kiln::core {

// Gives the caller a reference to what `make` returns.
template <class T, class Make>
kiln_status hand_over(const T** out, Make&& make) noexcept {
  return guarded([&] {
    const T*& handle = required(out, "out");
    handle = Ref<T>(make()).detach();
  });
}

inline void retain(const Counted* object) {
  if (object != nullptr) intrusive_ptr_add_ref(object);
}

inline void release(const Counted* object) {
  if (object != nullptr) intrusive_ptr_release(object);
}

}  // namespace kiln::core
