#include "libraries.hpp"

#include <map>

#include "iterator.hpp"

namespace kiln::python {

const dlpack::Exchange* exchange_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (capsule.is_none()) return nullptr;
  const auto* table = static_cast<dlpack::Exchange*>(nb::cast<nb::capsule>(capsule).data("dlpack_exchange_api"));
  return table->major == dlpack::kMajorVersion && table->view != nullptr ? table : nullptr;
}

const Library& library_of_class(nb::handle type) {
  static auto& known = *new std::map<PyObject*, Library>;
  if (const auto found = known.find(type.ptr()); found != known.end()) return found->second;
  const nb::object traits = package_function("kiln._arrays", "library_of")(type);
  Library library{.cupy_stream = {}, .torch = nb::cast<bool>(traits[1]), .numpy = nb::cast<bool>(traits[2])};
  if (nb::object function = traits[0]; !function.is_none()) library.cupy_stream = function.release();
  library.iterator = PyObject_IsSubclass(type.ptr(), nb::type<NativeIterator>().ptr()) == 1;
  // The table cannot say that an array is read-only or a copy, and no tensor is.
  if (library.torch) library.exchange = exchange_of(type);
  return known[type.inc_ref().ptr()] = library;
}

}  // namespace kiln::python
