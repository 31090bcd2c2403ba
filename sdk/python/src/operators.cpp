#include "operators.hpp"

#include <unordered_map>

namespace kiln::python {
namespace {

constexpr std::size_t kVariants = 16;

// Null if the way is gone, as when a global has been deleted.
nb::object follow(const Step& step, PyObject* from) {
  const auto* function = PyFunction_Check(from) ? reinterpret_cast<PyFunctionObject*>(from) : nullptr;
  PyObject* const key = step.key.ptr();
  nb::object found;
  switch (step.route) {
    case Step::Route::attribute: found = nb::steal(PyObject_GetAttr(from, key)); break;
    case Step::Route::item: found = nb::steal(PyObject_GetItem(from, key)); break;
    case Step::Route::length: return nb::int_(PyTuple_Check(from) || PyDict_Check(from) ? PyObject_Size(from) : -1);
    case Step::Route::global:
      if (function == nullptr) return {};
      found = nb::borrow(PyDict_GetItem(function->func_globals, key));
      return found ? found : nb::borrow(PyDict_GetItem(function->func_builtins, key));
    case Step::Route::cell:
      // An earlier step has compared the function's code, which fixes the number of cells.
      if (function == nullptr) return {};
      return nb::borrow(PyCell_GET(PyTuple_GET_ITEM(function->func_closure, PyLong_AsSsize_t(key))));
  }
  if (!found) PyErr_Clear();
  return found;
}

bool meets(const Step& step, nb::handle found, Bytes& state, Placement& placement) {
  switch (step.expect) {
    case Step::Expect::anything: return true;
    case Step::Expect::same:
      return found.is(step.same) || (found.type().is(step.same.type()) && found.equal(step.same));
    case Step::Expect::scalar: {
      const std::size_t start = state.size();
      if (read_scalar(found, state) != step.type) return false;
      state.resize(state.size() + (start - state.size()) % 8);
      return true;
    }
    case Step::Expect::array: {
      Array array;
      if (!array.read(found, placement)) return false;
      std::optional<Iterator> view = array.contiguous ? std::nullopt : std::optional(array.strided());
      const kiln_arg arg = view ? kiln_arg_iterator(view->get()) : array.pointer();
      placement.captured.push_back({nb::borrow(found), nb::object(), state.size(), arg, std::move(view)});
      array.append_to(state);
      return array.type == step.type && array.rank == step.rank && array.readonly == step.readonly;
    }
  }
  return false;
}

}  // namespace

bool Captures::match(nb::handle self, nb::handle function, Bytes& state, Placement& placement) {
  const std::vector<Step>& steps = nb::inst_ptr<Captures>(self)->steps;
  const std::size_t start = state.size();
  const std::size_t first_array = placement.captured.size();
  boost::container::small_vector<nb::object, 16> found;
  found.reserve(steps.size() + 1);
  found.push_back(nb::borrow(function));
  for (const Step& step : steps) {
    found.push_back(follow(step, found[step.from].ptr()));
    if (!found.back() || !meets(step, found.back(), state, placement)) {
      state.resize(start);
      placement.captured.resize(first_array);
      return false;
    }
  }
  for (std::size_t i = first_array; i < placement.captured.size(); ++i) {
    placement.captured[i].captures = nb::borrow(self);
    placement.captured[i].offset -= start;
  }
  return true;
}

nb::object Captures::of(nb::handle function, Bytes& state, Placement& placement) {
  // The key only narrows the search, so it does no harm if its address comes to be another object's.
  static auto& known = *new std::unordered_map<void*, std::vector<nb::object>>;
  void* const key = PyFunction_Check(function.ptr()) ? PyFunction_GET_CODE(function.ptr()) : function.ptr();
  // A match may run Python code, and so let another thread change the map.
  for (std::size_t i = 0; i < known[key].size(); ++i) {
    nb::object captures = known[key][i];
    if (match(captures, function, state, placement)) return captures;
  }
  nb::object captures = package_function("kiln._functions", "Function")(function);
  if (!match(captures, function, state, placement)) {
    fail(KILN_ERROR_ARGUMENT, "what the function refers to changes each time that it is read");
  }
  const auto evicted = known.size() > Memo::kCapacity ? std::exchange(known, {}) : std::decay_t<decltype(known)>();
  std::vector<nb::object>& variants = known[key];
  variants.insert(variants.begin(), captures);
  if (variants.size() > kVariants) {
    const nb::object oldest = std::move(variants.back());
    variants.pop_back();
  }
  return captures;
}

}  // namespace kiln::python
