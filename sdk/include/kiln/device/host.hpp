// For host variants: Kiln's parameters as iterators that the standard algorithms take.
#pragma once

#include <iterator>

#include "kiln/jit/base.hpp"

namespace kiln {

// Reads items[i], items[i + 1], ...
template <class In>
struct Reader {
  using value_type = typename In::Item;
  using difference_type = Count;
  using reference = value_type;
  using pointer = void;
  using iterator_category = std::input_iterator_tag;

  value_type operator*() const { return (*items)[i]; }
  Reader& operator++() { return ++i, *this; }
  bool operator==(const Reader& other) const { return i == other.i; }

  const In* items;
  Count i;
};

// Writes items[i], items[i + 1], ... Its `i` then tells how far it came. The end of an AtMost output is checked.
template <class Out>
struct Writer {
  using value_type = void;
  using difference_type = Count;
  using reference = void;
  using pointer = void;
  using iterator_category = std::output_iterator_tag;

  Writer& operator*() { return *this; }
  void operator=(const typename Out::Item& item) const { items->store(i, item); }
  Writer& operator++() { return ++i, *this; }
  Writer operator++(int) { return {items, i++}; }

  const Out* items;
  Count i;
};

template <class In>
Reader<In> read(const In& items, Count i) {
  return {&items, i};
}

template <class Out>
Writer<Out> write(const Out& items, Count i) {
  return {&items, i};
}

}  // namespace kiln
