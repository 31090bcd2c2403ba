// A segment's initial value, on both targets.
#pragma once

#include "kiln/jit/base.hpp"

namespace segment_scan {

// It stands for the parameter `inits` in an algorithm that has none.
struct NoInits {
  static constexpr bool present = false;
};

// Either `init` or `inits` must be given.
template <class Init, class Inits>
KILN_INLINE typename Init::Item initial_value(const Init& init, const Inits& inits, kiln::Count segment) {
  if constexpr (Inits::present) {
    return inits[segment];
  } else {
    return *init;
  }
}

}  // namespace segment_scan
