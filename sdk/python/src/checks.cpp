// The steps of a call that need the arrays' lengths and flags: its counts, its checks, and the notice of its writes.
#include "call.hpp"
#include "torch.hpp"

namespace kiln::python {

void Call::prepare() {
  for_each_parameter([&](std::size_t i) {
    const bool left_out = parameters_[i].role == KILN_ROLE_SIZE && parameters_[i].required && absent(given_[i]);
    if (left_out) args_[i].integer = default_size(static_cast<int>(i));
  });
  for_each_parameter([&](std::size_t i) {
    if (operands_[i].written) check_written(i);
    if (!placement.captured.empty()) check_captured(i);
    if (parameters_[i].role == KILN_ROLE_INPUT && parameters_[i].extent.size() > 1) check_all_is_read(i);
  });
}

// The length of the inputs that `size` counts, or else that of the outputs.
std::int64_t Call::default_size(int size) const {
  for (const bool outputs : {false, true}) {
    const Parameter* first = nullptr;
    std::int64_t length = -1;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Parameter& parameter = parameters_[i];
      const bool counted = parameter.extent.size() == 1 && parameter.extent[0] == size && operands_[i].length >= 0;
      if (!counted || (parameter.role == KILN_ROLE_OUTPUT) != outputs) continue;
      if (operands_[i].uneven) {
        fail(KILN_ERROR_ARGUMENT, "it must be given, because the parts of the zip in '{}' differ in length",
             parameter.name);
      }
      if (first != nullptr && operands_[i].length != length) {
        fail(KILN_ERROR_ARGUMENT, "it must be given, because '{}' has {} items and '{}' has {}", first->name, length,
             parameter.name, operands_[i].length);
      }
      first = &parameter;
      length = operands_[i].length;
    }
    if (first != nullptr) return length;
  }
  fail(KILN_ERROR_TYPE, "it must be given, because no argument has a length to take it from");
}

// Where an input's length is a product of sizes, one that was taken from another array must not leave items unread.
void Call::check_all_is_read(std::size_t index) const {
  const Parameter* defaulted = nullptr;
  std::int64_t read = 1;
  for (const int size : parameters_[index].extent) {
    if (args_[size].kind == KILN_ARG_NONE || __builtin_mul_overflow(read, args_[size].integer, &read)) return;
    if (absent(given_[size])) defaulted = &parameters_[size];
  }
  if (defaulted != nullptr && read >= 0 && (read < operands_[index].length || operands_[index].uneven)) {
    fail(KILN_ERROR_ARGUMENT, "it has more items than the {} that the call reads; give '{}' if that is meant", read,
         defaulted->name);
  }
}

void Call::check_written(std::size_t index) const {
  if (operands_[index].readonly)
    fail(KILN_ERROR_ARGUMENT, "it is read-only, immutable or a copy, and so cannot be written");
  if (operands_[index].partly_writable) fail(KILN_ERROR_ARGUMENT, "only some parts of the zip can be written");
}

// An operator's arrays must not be written by the call, and those that it writes itself must not be the call's.
void Call::check_captured(std::size_t index) const {
  if (args_[index].kind != KILN_ARG_POINTER && args_[index].kind != KILN_ARG_ITERATOR) return;
  for (const CapturedArray& captured : placement.captured) {
    const Captures& function = *nb::inst_ptr<Captures>(captured.captures);
    const bool written = operands_[index].written;
    if (!function.checked || std::ranges::count(written ? function.used : function.written, captured.offset) == 0)
      continue;
    int overlap = 0;
    check(written ? kiln_args_overlap(args_[index], captured.arg, &overlap)
                  : kiln_args_overlap(captured.arg, args_[index], &overlap));
    if (overlap != 0) {
      fail(KILN_ERROR_OVERLAP,
           "it overlaps an array that an operator {}; use a copy, or kiln.unchecked() if no item is read after "
           "another has replaced it",
           written ? "uses" : "writes");
    }
  }
}

void Call::note_writes() const {
  if (!placement.has_tensors) return;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    if (!operands_[i].written) continue;
    if (operands_[i].kind != Operand::Kind::iterator) {
      torch::note_write(given_[i]);
      continue;
    }
    for (const nb::handle array : NativeIterator::outputs(given_[i])) torch::note_write(array);
  }
  for (const CapturedArray& captured : placement.captured) {
    if (std::ranges::count(nb::inst_ptr<Captures>(captured.captures)->written, captured.offset) > 0)
      torch::note_write(captured.array);
  }
}

}  // namespace kiln::python
