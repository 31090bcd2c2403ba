// Iterators. kiln/c/iterator.h says what each kind does.
#pragma once

#include <cstdint>
#include <vector>

#include "kiln/c/iterator.h"
#include "kiln/cpp/operator.hpp"

namespace kiln {

// An address and the type of the items there, for types known only at run time.
struct TypedPointer {
  TypedPointer(Type item_type, const void* items) : type(std::move(item_type)), address(items) {}
  template <Described T>
  TypedPointer(T* items) : TypedPointer(type_of<T>(), items) {}

  Type type;
  const void* address;
};

class Iterator : public Handle<kiln_iterator, kiln_iterator_retain, kiln_iterator_release> {
 public:
  using Handle::Handle;
  Iterator(const TypedPointer& items) : Handle(kiln_iterator_pointer, items.type.get(), items.address) {}
  template <Described T>
  Iterator(T* items) : Iterator(TypedPointer(items)) {}

  static Iterator cache_modified(const TypedPointer& items, kiln_load load) {
    return Iterator(kiln_iterator_cache_modified, items.type.get(), items.address, load);
  }
  // `strides` are in bytes.
  static Iterator strided(const TypedPointer& items, const std::vector<std::int64_t>& shape,
                          const std::vector<std::int64_t>& strides) {
    if (shape.size() != strides.size()) throw Error(KILN_ERROR_ARGUMENT, "shape and strides differ in length");
    return Iterator(kiln_iterator_strided, items.type.get(), items.address, shape.size(), shape.data(), strides.data());
  }
  static Iterator counting(const Value& start, const Value& step = {}) {
    if (step.type() && step.type() != start.type()) throw Error(KILN_ERROR_TYPE, "start and step differ in type");
    return Iterator(kiln_iterator_counting, start.type().get(), start.data(), step.data());
  }
  static Iterator constant(const Value& value) {
    return Iterator(kiln_iterator_constant, value.type().get(), value.data());
  }
  static Iterator discard(const Type& type = {}) { return Iterator(kiln_iterator_discard, type.get()); }
  static Iterator transform(const Iterator& base, const Operator& op, const Type& type = {}) {
    return Iterator(kiln_iterator_transform, base.get(), op.get(), type.get());
  }
  static Iterator transform_output(const Iterator& base, const Operator& op, const Type& type = {}) {
    return Iterator(kiln_iterator_transform_output, base.get(), op.get(), type.get());
  }
  static Iterator zip(const std::vector<Iterator>& parts, const Type& type = {}) {
    std::vector<const kiln_iterator*> plain;
    plain.reserve(parts.size());
    for (const Iterator& part : parts) plain.push_back(part.get());
    return Iterator(kiln_iterator_zip, plain.data(), plain.size(), type.get());
  }
  static Iterator permutation(const Iterator& values, const Iterator& indices) {
    return Iterator(kiln_iterator_permutation, values.get(), indices.get());
  }
  static Iterator reverse(const Iterator& base, std::int64_t count) {
    return Iterator(kiln_iterator_reverse, base.get(), count);
  }
  static Iterator custom(const Type& type, const Operator& read, const Operator& write = {}) {
    return Iterator(kiln_iterator_custom, type.get(), read.get(), write.get());
  }

  // Its first `length` items, against which Kiln then checks counts, indices and offsets.
  Iterator bounded(std::int64_t length) const { return Iterator(kiln_iterator_bounded, get(), length); }
  Iterator operator+(std::int64_t offset) const { return Iterator(kiln_iterator_offset, get(), offset); }
  std::int64_t length() const { return kiln_iterator_length(get()); }
  Type type() const { return Type(kiln_iterator_type(get())); }
};

}  // namespace kiln
