// What PyTorch expects of code that reaches a tensor's memory behind its back.
#pragma once

#include "array.hpp"

namespace kiln::python::torch {

// Refuses a tensor whose values are not the ones in its memory, and in a call, one whose gradient would be dropped.
void check_tensor(const Array& array, nb::handle tensor, const Placement& placement);

// Tells autograd that the array has changed, if it is a tensor. A backward pass that needs its old values then fails.
void note_write(nb::handle array);

// PyTorch's current stream on a GPU. Null for the default stream, and if the process does not use PyTorch on a GPU.
kiln_stream current_stream(int device);

}  // namespace kiln::python::torch
