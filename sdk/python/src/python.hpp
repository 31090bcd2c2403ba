// What all parts of the extension share. Everything here runs under the GIL, which also guards every cache.
#pragma once

#include <fmt/core.h>
#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "kiln/cpp/runtime.hpp"

namespace kiln::python {

namespace nb = nanobind;

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(kiln_status status, fmt::format_string<Args...> format,
                                                 Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_python_error() { throw nb::python_error(); }

// Owns the result of a call to Python's C API, or throws its error.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw_python_error();
  return nb::steal(result);
}

// A Python int that fits 63 bits, as lengths and addresses do. It takes half the instructions of nb::cast.
inline std::int64_t to_int(nb::handle number) {
  const std::int64_t value = PyLong_AsSsize_t(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw_python_error();
  return value;
}

[[noreturn, gnu::cold]] inline void refuse(const char* needed, nb::handle object) {
  fail(KILN_ERROR_TYPE, "it needs {}, and was given a {}", needed, nb::inst_name(object).c_str());
}

inline bool absent(nb::handle object) { return !object.is_valid() || object.is_none(); }

// A function of the package. What happens once per type, operator or failure is written in Python.
inline nb::object package_function(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

// Raises a Python exception again as a kiln.Error that names `place`, whichever library it came from.
[[noreturn]] inline void blame(nb::python_error& error, const std::string& place) {
  if (error.matches(PyExc_Exception)) package_function("kiln._errors", "blame")(error.value(), place.c_str());
  throw error;
}

// Remembers what a function of the package gave for its latest arguments.
class Memo {
 public:
  static constexpr Py_ssize_t kCapacity = 1024;

  Memo(const char* module, const char* name) : module_(module), name_(name) {}
  nb::object operator()(nb::handle key) const {
    Recent& recent = recent_[reinterpret_cast<std::uintptr_t>(key.ptr()) / 16 % recent_.size()];
    if (recent.key.is(key)) return nb::borrow(recent.result);
    nb::object result = look_up(key);
    const Recent old = std::exchange(recent, {key.inc_ref(), result.inc_ref()});
    old.key.dec_ref();
    old.result.dec_ref();
    return result;
  }

 private:
  // Found by the key's address, which is quicker than hashing it. Both are owned.
  struct Recent {
    nb::handle key, result;
  };

  nb::object look_up(nb::handle key) const {
    if (PyObject* known = PyDict_GetItem(results_, key.ptr())) return nb::borrow(known);
    nb::object result = package_function(module_, name_)(key);
    if (PyDict_Size(results_) >= kCapacity) PyDict_Clear(results_);
    nb::handle{results_}[key] = result;
    return result;
  }

  const char* module_;
  const char* name_;
  PyObject* results_ = PyDict_New();
  mutable std::array<Recent, 61> recent_;
};

// A number that nothing else in this process has had, for the keys of caches that do not keep their subjects alive.
inline std::uintptr_t new_serial() {
  static std::uintptr_t latest = 0;
  return ++latest;
}

// Opened at first use, and never closed.
const Runtime& runtime();

// Sets the Python exception that stands for `error`.
void raise_in_python(const Error& error);

void bind_descriptors(nb::module_& module);
void bind_algorithms(nb::module_& module);

}  // namespace kiln::python
