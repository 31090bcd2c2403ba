// What PyTorch expects of code that reaches a tensor's memory behind its back.
#pragma once

#include "array.hpp"

namespace kiln::python::torch {

// Refuses a tensor whose values are not the ones in its memory, and in a call, one whose gradient would be dropped.
void check_tensor(const Array& array, nb::handle tensor, Placement& placement, Array::Use use);

// The tensors that a call changes.
class Writes {
 public:
  // Ignores an array of any other library.
  void add(nb::handle array);

  // After this, a backward pass that needs the old values of one of the tensors fails.
  void tell_autograd() const;

 private:
  boost::container::small_vector<nb::handle, 8> tensors_;
};

// PyTorch's current stream on a GPU. Null for the default stream, and if the process does not use PyTorch on a GPU.
kiln_stream current_stream(int device);

}  // namespace kiln::python::torch
