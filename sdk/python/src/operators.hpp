// Operators, and the values that a Python function reads from outside itself.
#pragma once

#include <vector>

#include "array.hpp"

namespace kiln::python {

struct NativeOperator {
  Operator handle;
  std::uintptr_t serial = new_serial();
};

// One step on the way from a function to something that it uses, and what must be found there.
struct Step {
  enum class Route { attribute, item, global, cell, length };
  enum class Expect { anything, same, scalar, array };

  std::size_t from;  // 0 is the function, and 1 what the first step found
  Route route;
  nb::object key;
  Expect expect;
  nb::object same;
  const kiln_type* type;
  int rank;
  bool readonly;
};

// All that the compiled form of a Python function depends on. It refers to no function and no array, and serves every
// function for which its steps find what they expect.
struct Captures {
  // The Captures of `function`, from memory if it can be. The scalars and arrays are appended to `state`, in order,
  // each padded to a multiple of 8 bytes.
  static nb::object of(nb::handle function, Bytes& state, Placement& placement);

  static bool match(nb::handle self, nb::handle function, Bytes& state, Placement& placement);

  std::vector<Step> steps;
  bool checked;  // whether a call refuses an output that overlaps one of the captured arrays
  // The offsets in the state of the arrays whose items a compiled form touches, and of those that it stores into.
  std::vector<std::size_t> used{};
  std::vector<std::size_t> written{};
  std::uintptr_t serial = new_serial();
};

}  // namespace kiln::python
