#include "dtypes.hpp"

#include <vector>

#define KILN_IMPORTS_NUMPY
#include "numpy.hpp"

namespace kiln::python {
namespace {

// Null for a dtype with no fields.
PyObject* names_of(nb::handle dtype) { return PyDataType_NAMES(reinterpret_cast<PyArray_Descr*>(dtype.ptr())); }

// A dtype that was seen lately. It holds each object that it compares by address, so that none is reused.
struct Recent {
  // The fields of a dtype can be renamed in place, at any depth. That replaces the tuple of their names.
  bool describes(nb::handle other) const {
    return dtype.is(other) &&
           std::ranges::all_of(structs, [](const auto& each) { return names_of(each.first) == each.second.ptr(); });
  }

  nb::object dtype;
  std::vector<std::pair<nb::object, nb::object>> structs;  // each structured dtype in it, with its names
  DtypeTypes types{};
};

[[gnu::noinline]] Recent look_up(nb::handle dtype) {
  const auto native = [&](const char* function) {
    return nb::cast<const Type&>(package_function("kiln._types", function)(dtype)).get();
  };
  Recent found{nb::borrow(dtype), {}, {native("type_of"), native("stored_type_of"), 0}};
  found.types.size = static_cast<std::int64_t>(kiln_type_size(found.types.type));
  for (const nb::handle each : package_function("kiln._types", "structs_in")(dtype)) {
    found.structs.emplace_back(nb::borrow(each), nb::borrow(names_of(each)));
  }
  return found;
}

// The dtypes of one call must not push each other out, so the latest few are searched in full.
[[gnu::noinline]] DtypeTypes search(nb::handle dtype) {
  constexpr std::size_t kCapacity = 32;
  static auto& recent = *new std::vector<Recent>;
  const auto found = std::find_if(recent.rbegin(), recent.rend(), [&](const Recent& r) { return r.describes(dtype); });
  if (found != recent.rend()) return found->types;
  Recent made = look_up(dtype);
  const auto evicted = recent.size() >= kCapacity ? std::exchange(recent, {}) : std::vector<Recent>();
  return recent.emplace_back(std::move(made)).types;
}

}  // namespace

// NumPy has one lasting object for each of its own number types, and nearly every array has one of those.
DtypeTypes types_of(nb::handle dtype) {
  static constinit std::array<std::pair<PyObject*, DtypeTypes>, NPY_NTYPES_LEGACY> numbers{};
  const int number = reinterpret_cast<PyArray_Descr*>(dtype.ptr())->type_num;
  if (number < 0 || !PyTypeNum_ISNUMBER(number)) return search(dtype);
  auto& [known, types] = numbers[static_cast<std::size_t>(number)];
  if (known == dtype.ptr()) return types;
  const DtypeTypes found = search(dtype);
  if (known == nullptr) std::tie(known, types) = std::pair(dtype.inc_ref().ptr(), found);
  return found;
}

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

}  // namespace kiln::python
