// Which library an array comes from, and so how it is read.
#pragma once

#include "dlpack.hpp"
#include "python.hpp"

namespace kiln::python {

struct Library {
  nb::handle cupy_stream;  // cupy.cuda.get_current_stream
  const dlpack::Exchange* exchange = nullptr;
  bool torch = false;
  bool numpy = false;
};

// It is found once for each class. Classes whose arrays do not hold their own values are refused.
const Library& library_of(nb::handle object);

// DLPack's table of C functions for a class, or null.
const dlpack::Exchange* exchange_of(nb::handle type);

}  // namespace kiln::python
