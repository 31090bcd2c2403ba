// The base of the package's iterators, which are written in Python.
#pragma once

#include "operators.hpp"

namespace kiln::python {

// What an iterator amounts to for the present values of its arrays and captured variables.
struct Items {
  Iterator handle;
  const kiln_type* type = nullptr;    // null for an output that takes any
  const kiln_type* stored = nullptr;  // for such an output, what its operator stores; null for a discard
  bool waits_for_type = false;        // it has a Python function that is not compiled until that type is known
  bool readonly = false;              // it would write a read-only array
  bool partly_writable = false;       // it is a zip of which only some parts can be written, and so none is
};

class NativeIterator {
 public:
  NativeIterator() = default;
  NativeIterator(const NativeIterator&) = delete;
  NativeIterator& operator=(const NativeIterator&) = delete;

  // The arrays under `self` that writing it changes.
  static nb::tuple outputs(nb::handle self) {
    static const Attribute kOutputs("_outputs");
    return nb::borrow<nb::tuple>(kOutputs(self));
  }

  // Reads the arrays and functions under `self`, and has it make its Items again if any of them has changed.
  // The result is good until Python code runs.
  static const Items& refresh(nb::handle self, Placement& placement) {
    static const Attribute kLeaves("_leaves");
    const nb::object leaves = kLeaves(self);
    NativeIterator& native = *nb::inst_ptr<NativeIterator>(self);
    Bytes seen;
    const auto note = [&](auto word) { append(seen, &word, sizeof word); };
    for (const nb::handle object : nb::borrow<nb::tuple>(PyTuple_GET_ITEM(leaves.ptr(), 0))) {
      Array array;
      if (!array.read(object, placement)) fail(KILN_ERROR_TYPE, "{} is no array", nb::inst_name(object).c_str());
      // An iterator keeps the address, which a copy would not outlive. Two copies that exist together differ in it.
      if (Array again; !native.items_.handle && again.read(object, placement) && again.address != array.address) {
        fail(KILN_ERROR_ARGUMENT, "{} exports a copy of its items, which an iterator cannot use",
             nb::inst_name(object).c_str());
      }
      array.append_to(seen);
      note(reinterpret_cast<std::uintptr_t>(array.stored) | (array.readonly ? 1U : 0U));
    }
    for (const nb::handle function : nb::borrow<nb::tuple>(PyTuple_GET_ITEM(leaves.ptr(), 1))) {
      note(nb::inst_ptr<Captures>(Captures::of(function, seen, placement))->serial);
    }
    if (!native.items_.handle || view(native.seen_) != view(seen)) {
      native.items_ = nb::cast<Items>(self.attr("_make")());
      native.seen_ = std::move(seen);
    }
    return native.items_;
  }

 private:
  static std::string_view view(const Bytes& bytes) { return {bytes.data(), bytes.size()}; }

  Items items_;
  Bytes seen_;
};

}  // namespace kiln::python
