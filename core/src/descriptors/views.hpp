// The strided views within an iterator, and their axes.
#pragma once

#include "descriptors/iterator.hpp"

namespace kiln::core {

// A view whose item i is behind the iterator's item i.
struct View {
  std::size_t offset;  // of its jit::StridedHead in the iterator's state
  int rank;            // the axes that its state has room for
  std::size_t item_size;
  bool stored;  // whether writing the iterator writes here
};

struct Views {
  std::vector<View> found;
  // Whether the iterator's items depend on their index through these views alone. It is false if there is also a
  // pointer, say, or a counting iterator.
  bool complete = true;
};

Views views_of(const IteratorCode& iterator);

// The iterator within one row of each of those views. It has the same layout of state.
Ref<IteratorCode> as_line(const IteratorCode& iterator, bool dense);

// An axis of at least two items, with the numbers that divide by its extent.
jit::Axis make_axis(std::int64_t extent, std::int64_t stride);

}  // namespace kiln::core
