#include "attribute.hpp"

namespace kiln::python {

const Attribute::Found& Attribute::search(PyTypeObject* type) const {
  // Asked for an attribute of its instances, a class gives the descriptor. The search also assigns its version tag.
  const nb::object descriptor = nb::getattr(reinterpret_cast<PyObject*>(type), name_, nb::none());
  Found& found = found_[type->tp_version_tag % found_.size()] = {.version = type->tp_version_tag};
  const auto is_a = [&](PyTypeObject& kind) {
    return Py_IS_TYPE(descriptor.ptr(), &kind) && PyType_IsSubtype(type, PyDescr_TYPE(descriptor.ptr())) != 0;
  };
  if (found.version == 0 || type->tp_getattro != PyObject_GenericGetAttr) return found;
  if (is_a(PyGetSetDescr_Type)) {
    const PyGetSetDef* const property = reinterpret_cast<PyGetSetDescrObject*>(descriptor.ptr())->d_getset;
    if (property->get != nullptr) found.property = property;
  } else if (is_a(PyMethodDescr_Type)) {
    const PyMethodDef* const method = reinterpret_cast<PyMethodDescrObject*>(descriptor.ptr())->d_method;
    if (method->ml_flags == METH_NOARGS) found.method = method->ml_meth;
  }
  return found;
}

}  // namespace kiln::python
