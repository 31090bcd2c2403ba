// From a NumPy dtype to core's type, quickly enough for every call.
#pragma once

#include "python.hpp"

namespace kiln::python {

// Both types live for ever.
struct DtypeTypes {
  const kiln_type* type;    // Equal types share this address.
  const kiln_type* stored;  // an equal type, which also knows whether a struct's gaps are padding
  std::int64_t size;
};

DtypeTypes types_of(nb::handle dtype);

void import_numpy();

}  // namespace kiln::python
