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
  bool iterator = false;  // The class is one of Kiln's own iterators.
};

// It is found once for each class. Classes whose arrays do not hold their own values are refused.
const Library& library_of_class(nb::handle type);

// The same, with a shortcut for the few classes that a program keeps passing. Each class is kept alive for ever.
inline const Library& library_of(nb::handle object) {
  static constinit std::array<std::pair<PyTypeObject*, const Library*>, 31> recent{};
  PyTypeObject* const type = Py_TYPE(object.ptr());
  auto& entry = recent[reinterpret_cast<std::uintptr_t>(type) / 16 % recent.size()];
  if (entry.first != type) entry = {type, &library_of_class(object.type())};
  return *entry.second;
}

// DLPack's table of C functions for a class, or null.
const dlpack::Exchange* exchange_of(nb::handle type);

}  // namespace kiln::python
