#include "torch.hpp"

#include "libraries.hpp"

namespace kiln::python::torch {
namespace {

const Attribute kIsConj("is_conj"), kIsNeg("is_neg"), kRequiresGrad("requires_grad"), kInitialized("_initialized"),
    kCurrentLevel("_current_level");

// A function of PyTorch, which is imported already.
nb::handle function(const char* module, const char* name) { return package_function(module, name).release(); }

// Whether forward-mode differentiation has given the tensor a tangent. That is possible only inside a `dual_level`.
bool has_tangent(nb::handle tensor, Placement& placement) {
  static const nb::handle forward_ad = function("torch.autograd", "forward_ad");
  if (!placement.in_dual_level) placement.in_dual_level = to_int(kCurrentLevel(forward_ad)) >= 0;
  return *placement.in_dual_level && !forward_ad.attr("unpack_dual")(tensor).attr("tangent").is_none();
}

}  // namespace

void check_tensor(const Array& array, nb::handle tensor, Placement& placement, Array::Use use) {
  const bool complex = array.tensor_code == nb::dlpack::dtype_code::Complex;
  if (use != Array::kScratch && (kIsNeg.call(tensor).is(Py_True) || (complex && kIsConj.call(tensor).is(Py_True)))) {
    fail(KILN_ERROR_ARGUMENT, "it is a lazily negated or conjugated view; pass its resolve_neg() or resolve_conj()");
  }
  // A view of a tensor that has no storage has its offset for an address. Few real addresses are as low as an offset.
  constexpr std::uintptr_t kLargestOffset = std::uintptr_t{1} << 40;
  if (array.size > 0 && reinterpret_cast<std::uintptr_t>(array.address) < kLargestOffset &&
      nb::cast<std::uintptr_t>(tensor.attr("untyped_storage")().attr("data_ptr")()) == 0) {
    fail(KILN_ERROR_ARGUMENT, "it is a tensor with no memory");
  }
  // PyTorch differentiates no integers.
  if (!placement.launches || array.tensor_code == nb::dlpack::dtype_code::Int ||
      array.tensor_code == nb::dlpack::dtype_code::UInt) {
    return;
  }
  if (has_tangent(tensor, placement)) {
    fail(KILN_ERROR_ARGUMENT, "it is a dual tensor, and Kiln computes no tangent; pass its detach()");
  }
  if (kRequiresGrad(tensor).is(Py_True)) {
    static const nb::handle is_grad_enabled = function("torch", "is_grad_enabled");
    if (is_grad_enabled().is(Py_True)) {
      fail(KILN_ERROR_ARGUMENT,
           "it requires grad, and Kiln records no gradient; pass its detach(), or use torch.no_grad()");
    }
  }
}

void Writes::add(nb::handle array) {
  if (library_of(array).torch) tensors_.push_back(array);
}

void Writes::tell_autograd() const {
  if (tensors_.empty()) return;
  static const nb::handle increment_version = function("torch._C", "_increment_version");
  const nb::object tuple = checked(PyTuple_New(std::ssize(tensors_)));
  for (std::size_t i = 0; i < tensors_.size(); ++i) PyTuple_SET_ITEM(tuple.ptr(), i, tensors_[i].inc_ref().ptr());
  checked(PyObject_CallOneArg(increment_version.ptr(), tuple.ptr()));
}

kiln_stream current_stream(int device) {
  static const dlpack::Exchange* exchange = nullptr;
  static bool found = false;
  if (!found) {
    static PyObject* const kName = PyUnicode_InternFromString("torch.cuda");
    const nb::handle cuda = PyDict_GetItem(PyImport_GetModuleDict(), kName);
    if (!cuda || !kInitialized.or_none(cuda).is(Py_True)) return nullptr;
    exchange = exchange_of(package_function("torch", "Tensor"));
    found = true;
  }
  if (exchange == nullptr) {
    const nb::object stream = package_function("torch.cuda", "current_stream")(device);
    return reinterpret_cast<kiln_stream>(nb::cast<std::uintptr_t>(stream.attr("cuda_stream")));
  }
  void* stream = nullptr;
  if (exchange->current_stream(dlpack::kCuda, device, &stream) != 0) throw nb::python_error();
  return stream;
}

}  // namespace kiln::python::torch
