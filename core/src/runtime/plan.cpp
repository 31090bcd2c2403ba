#include "runtime/plan.hpp"

#include "runtime/services.hpp"

void kiln_plan::check(const Frame& frame) const {
  if (algorithm->entry.check == nullptr) return;
  algorithm->call(&kiln_algorithm::check, &kiln::core::kServices, frame.arguments.data());
}

void kiln_plan::prepare_to_measure(Arguments arguments, Frame& frame) const {
  signature.fill(arguments, frame);
  check(frame);
}

void kiln_plan::prepare_to_launch(Arguments arguments, Frame& frame) const {
  prepare_to_measure(arguments, frame);
  signature.check_memory(arguments, frame);
}
