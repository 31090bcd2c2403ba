// Makes each kind of iterator, as kiln/c/iterator.h describes it.
#pragma once

#include <span>

#include "descriptors/iterator.hpp"

namespace kiln::core {

IteratorRef pointer_iterator(const Type& type, const void* address);
IteratorRef cache_modified_iterator(const Type& type, const void* address, kiln_load load);
IteratorRef strided_iterator(const Type& type, const void* address, std::span<const std::int64_t> shape,
                             std::span<const std::int64_t> strides);
IteratorRef counting_iterator(const Type& type, const void* start, const void* step);
IteratorRef constant_iterator(const Type& type, const void* value);
IteratorRef discard_iterator(const Type* type);
IteratorRef transform_iterator(const kiln_iterator& base, const kiln_operator& op, const Type* type);
IteratorRef transform_output_iterator(const kiln_iterator& base, const kiln_operator& op, const Type* type);
IteratorRef zip_iterator(std::span<const kiln_iterator* const> parts, const Type* type);
IteratorRef permutation_iterator(const kiln_iterator& values, const kiln_iterator& indices);
IteratorRef reverse_iterator(const kiln_iterator& base, std::int64_t count);
IteratorRef custom_iterator(const Type& type, const kiln_operator* read, const kiln_operator* write);

}  // namespace kiln::core
