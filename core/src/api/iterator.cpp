#include "api/handles.hpp"
#include "descriptors/iterators.hpp"

using namespace kiln::core;

namespace {

const Type& items(const kiln_type* type) { return item_type(type, "type"); }
const Type* items_or_null(const kiln_type* type) { return type != nullptr ? &items(type) : nullptr; }

}  // namespace

kiln_status kiln_iterator_pointer(const kiln_type* type, const void* address, const kiln_iterator** out) {
  return hand_over(out, [&] { return pointer_iterator(items(type), address); });
}

kiln_status kiln_iterator_cache_modified(const kiln_type* type, const void* address, kiln_load load,
                                         const kiln_iterator** out) {
  return hand_over(out, [&] { return cache_modified_iterator(items(type), address, load); });
}

kiln_status kiln_iterator_strided(const kiln_type* type, const void* address, size_t rank, const int64_t* shape,
                                  const int64_t* strides, const kiln_iterator** out) {
  return hand_over(out, [&] {
    return strided_iterator(items(type), address, required(shape, rank, "shape"), required(strides, rank, "strides"));
  });
}

kiln_status kiln_iterator_counting(const kiln_type* type, const void* start, const void* step,
                                   const kiln_iterator** out) {
  return hand_over(out, [&] { return counting_iterator(items(type), start, step); });
}

kiln_status kiln_iterator_constant(const kiln_type* type, const void* value, const kiln_iterator** out) {
  return hand_over(out, [&] { return constant_iterator(items(type), value); });
}

kiln_status kiln_iterator_discard(const kiln_type* type, const kiln_iterator** out) {
  return hand_over(out, [&] { return discard_iterator(items_or_null(type)); });
}

kiln_status kiln_iterator_transform(const kiln_iterator* base, const kiln_operator* op, const kiln_type* type,
                                    const kiln_iterator** out) {
  return hand_over(out,
                   [&] { return transform_iterator(required(base, "base"), required(op, "op"), items_or_null(type)); });
}

kiln_status kiln_iterator_transform_output(const kiln_iterator* base, const kiln_operator* op, const kiln_type* type,
                                           const kiln_iterator** out) {
  return hand_over(
      out, [&] { return transform_output_iterator(required(base, "base"), required(op, "op"), items_or_null(type)); });
}

kiln_status kiln_iterator_zip(const kiln_iterator* const* parts, size_t part_count, const kiln_type* type,
                              const kiln_iterator** out) {
  return hand_over(out, [&] { return zip_iterator(required(parts, part_count, "parts"), items_or_null(type)); });
}

kiln_status kiln_iterator_permutation(const kiln_iterator* values, const kiln_iterator* indices,
                                      const kiln_iterator** out) {
  return hand_over(out, [&] { return permutation_iterator(required(values, "values"), required(indices, "indices")); });
}

kiln_status kiln_iterator_reverse(const kiln_iterator* base, int64_t count, const kiln_iterator** out) {
  return hand_over(out, [&] { return reverse_iterator(required(base, "base"), count); });
}

kiln_status kiln_iterator_custom(const kiln_type* type, const kiln_operator* read, const kiln_operator* write,
                                 const kiln_iterator** out) {
  return hand_over(out, [&] { return custom_iterator(items(type), read, write); });
}

kiln_status kiln_iterator_offset(const kiln_iterator* base, int64_t offset, const kiln_iterator** out) {
  return hand_over(out, [&] { return offset_iterator(required(base, "base"), offset); });
}

kiln_status kiln_iterator_bounded(const kiln_iterator* base, int64_t length, const kiln_iterator** out) {
  return hand_over(out, [&] { return bounded_iterator(required(base, "base"), length); });
}

int64_t kiln_iterator_length(const kiln_iterator* iterator) {
  return iterator != nullptr ? iterator->footprint.length().value_or(KILN_UNKNOWN_LENGTH) : KILN_UNKNOWN_LENGTH;
}

int kiln_iterator_uneven(const kiln_iterator* iterator) {
  return iterator != nullptr && iterator->footprint.uneven ? 1 : 0;
}

const kiln_type* kiln_iterator_type(const kiln_iterator* iterator) {
  return iterator != nullptr ? iterator->code->type.get() : nullptr;
}

void kiln_iterator_retain(const kiln_iterator* iterator) { retain(iterator); }
void kiln_iterator_release(const kiln_iterator* iterator) { release(iterator); }
