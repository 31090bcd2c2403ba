// Reading an attribute at every call, without the cost of finding it each time.
#pragma once

#include <array>
#include <climits>

#include "python.hpp"

namespace kiln::python {

// CuPy and PyTorch implement their attributes as C functions, and finding one costs several times as much as calling
// it. So this remembers the function for each class, as Python's interpreter does. Python gives every class a version
// tag of its own, and a new one whenever the class or one of its bases changes.
class Attribute {
 public:
  explicit Attribute(const char* name) : name_(PyUnicode_InternFromString(name)) {}

  [[gnu::always_inline]] nb::object operator()(nb::handle object) const {
    const PyGetSetDef* const property = in_class_of(object).property;
    return checked(property != nullptr ? property->get(object.ptr(), property->closure)
                                       : PyObject_GetAttr(object.ptr(), name_));
  }

  // Calls it as a method with no arguments.
  nb::object call(nb::handle object) const {
    const PyCFunction method = in_class_of(object).method;
    return checked(method != nullptr ? method(object.ptr(), nullptr) : PyObject_CallMethodNoArgs(object.ptr(), name_));
  }

  nb::object or_none(nb::handle object) const { return nb::getattr(object, name_, nb::none()); }

 private:
  // Both functions are null if the attribute is of any other kind. A class that has no tag yet has the version 0.
  struct Found {
    unsigned version = UINT_MAX;
    const PyGetSetDef* property = nullptr;
    PyCFunction method = nullptr;
  };

  [[gnu::always_inline]] const Found& in_class_of(nb::handle object) const {
    PyTypeObject* const type = Py_TYPE(object.ptr());
    const Found& found = found_[type->tp_version_tag % found_.size()];
    return found.version == type->tp_version_tag ? found : search(type);
  }
  [[gnu::cold, gnu::noinline]] const Found& search(PyTypeObject* type) const;

  PyObject* name_;
  mutable std::array<Found, 8> found_;
};

}  // namespace kiln::python
