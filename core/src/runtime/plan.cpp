#include "runtime/plan.hpp"

#include "runtime/services.hpp"

void kiln_plan::check(const Frame& frame) const {
  using kiln::core::kServices;
  if (algorithm->entry.check != nullptr) algorithm->call(&kiln_algorithm::check, &kServices, frame.arguments.data());
  if (algorithm->entry.check_with_shapes != nullptr)
    algorithm->call(&kiln_algorithm::check_with_shapes, &kServices, shapes_->get(), frame.arguments.data());
}

void kiln_plan::prepare_to_measure(Arguments arguments, Frame& frame) const {
  signature.fill(arguments, frame);
  check(frame);
}

void kiln_plan::prepare_to_launch(Arguments arguments, Frame& frame) const {
  prepare_to_measure(arguments, frame);
  signature.check_memory(arguments, frame);
  memory_order_.apply(frame);
}
