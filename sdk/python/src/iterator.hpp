// The base of the package's iterators, which are written in Python.
#pragma once

#include "operators.hpp"

namespace kiln::python {

// What an iterator amounts to for the present values of its arrays and captured variables.
struct Items {
  Iterator handle;
  const kiln_type* type = nullptr;  // null for a discard of anything
  std::int64_t length = -1;         // negative if it has no end
  bool readonly = false;
};

class NativeIterator {
 public:
  NativeIterator() = default;
  NativeIterator(const NativeIterator&) = delete;
  NativeIterator& operator=(const NativeIterator&) = delete;

  // Reads the arrays and functions under `self`, and has it make its Items again if any of them has changed.
  // The result is good until Python code runs.
  static const Items& refresh(nb::handle self, Placement& placement) {
    static const Attribute kLeaves("_leaves");
    const nb::object leaves = kLeaves(self);
    Bytes seen;
    const auto note = [&](auto word) { append(seen, &word, sizeof word); };
    for (const nb::handle object : nb::borrow<nb::tuple>(PyTuple_GET_ITEM(leaves.ptr(), 0))) {
      Array array;
      if (!array.read(object, placement)) fail(KILN_ERROR_TYPE, "{} is no array", nb::inst_name(object).c_str());
      array.append_to(seen);
      note(reinterpret_cast<std::uintptr_t>(array.type) | (array.readonly ? 1U : 0U));
    }
    for (const nb::handle function : nb::borrow<nb::tuple>(PyTuple_GET_ITEM(leaves.ptr(), 1))) {
      note(nb::inst_ptr<Captures>(Captures::of(function, seen, placement))->serial);
    }
    NativeIterator& native = *nb::inst_ptr<NativeIterator>(self);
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
