/* Iterators: state, plus code that reads or writes item `i`. They nest freely.
 *
 * Addresses, values, shapes and offsets are state: iterators that differ only in those share their plans. An iterator
 * does not own the memory that it points to.
 *
 * Kiln knows the length of a strided view, of a bounded iterator, and of those made from them. It checks counts,
 * indices and offsets against that. It also sees which memory an iterator reaches, and refuses outputs that overlap.
 */
#ifndef KILN_C_ITERATOR_H
#define KILN_C_ITERATOR_H

#include "kiln/c/operator.h"

#define KILN_MAX_RANK 32
#define KILN_UNKNOWN_LENGTH (-1)

typedef struct kiln_iterator kiln_iterator;

/* How a load uses the GPU's caches, after PTX's ld.ca, ld.cg, ld.cs, ld.cv and ld.nc. The host ignores it. */
typedef enum kiln_load {
  KILN_LOAD_ALL_LEVELS,
  KILN_LOAD_GLOBAL,
  KILN_LOAD_STREAMING,
  KILN_LOAD_VOLATILE,
  KILN_LOAD_READ_ONLY
} kiln_load;

/* A hint's name, such as "read_only". NULL for a number outside the enumeration. */
KILN_API const char* kiln_load_name(int load);

KILN_API kiln_status kiln_iterator_pointer(const kiln_type* type, const void* address, const kiln_iterator** out);

/* Reads memory with a cache hint. */
KILN_API kiln_status kiln_iterator_cache_modified(const kiln_type* type, const void* address, kiln_load load,
                                                  const kiln_iterator** out);

/* The items of an N-dimensional array, last index fastest. `strides` are in bytes and may be negative or zero. */
KILN_API kiln_status kiln_iterator_strided(const kiln_type* type, const void* address, size_t rank,
                                           const int64_t* shape, const int64_t* strides, const kiln_iterator** out);

/* Item i is *start + i * *step, for an integer or float type. NULL stands for a start of 0 and a step of 1. */
KILN_API kiln_status kiln_iterator_counting(const kiln_type* type, const void* start, const void* step,
                                            const kiln_iterator** out);

KILN_API kiln_status kiln_iterator_constant(const kiln_type* type, const void* value, const kiln_iterator** out);

/* Drops what is written to it. With a NULL `type` it takes any item, but cannot be part of a zip. */
KILN_API kiln_status kiln_iterator_discard(const kiln_type* type, const kiln_iterator** out);

/* Item i is op(base[i]), of `type`. NULL stands for the type that the operator yields. Where its text
 * does not show that type, the iterator or its build fails and asks for it. */
KILN_API kiln_status kiln_iterator_transform(const kiln_iterator* base, const kiln_operator* op, const kiln_type* type,
                                             const kiln_iterator** out);

/* Writing x, of `type`, stores op(x) in base[i]. With NULL it takes whatever the algorithm gives it, but cannot
 * be part of a zip or the base of another output transform. */
KILN_API kiln_status kiln_iterator_transform_output(const kiln_iterator* base, const kiln_operator* op,
                                                    const kiln_type* type, const kiln_iterator** out);

/* Item i is a struct with one field from each part, in order. With a NULL `type` the fields are _0, _1, ... */
KILN_API kiln_status kiln_iterator_zip(const kiln_iterator* const* parts, size_t part_count, const kiln_type* type,
                                       const kiln_iterator** out);

/* Item i is values[indices[i]]: a gather when read, a scatter when written. If Kiln knows the length of `values`, a
 * negative index counts from their end, and one outside them is a fault. */
KILN_API kiln_status kiln_iterator_permutation(const kiln_iterator* values, const kiln_iterator* indices,
                                               const kiln_iterator** out);

/* Item i is base[count - 1 - i]. */
KILN_API kiln_status kiln_iterator_reverse(const kiln_iterator* base, int64_t count, const kiln_iterator** out);

/* Your own: item i is read(i), and write(i, item) stores it, with `i` an int64. Either operator may be NULL. */
KILN_API kiln_status kiln_iterator_custom(const kiln_type* type, const kiln_operator* read, const kiln_operator* write,
                                          const kiln_iterator** out);

/* Item i is base[i + offset]. */
KILN_API kiln_status kiln_iterator_offset(const kiln_iterator* base, int64_t offset, const kiln_iterator** out);

/* The first `length` items of `base`. KILN_UNKNOWN_LENGTH instead makes Kiln forget the length, and so stop checking.
 */
KILN_API kiln_status kiln_iterator_bounded(const kiln_iterator* base, int64_t length, const kiln_iterator** out);

/* The number of items, or KILN_UNKNOWN_LENGTH. That of a zip is its shortest part's. */
KILN_API int64_t kiln_iterator_length(const kiln_iterator* iterator);

/* Whether it is made from a zip whose parts differ in length, so that its own length is in doubt. */
KILN_API int kiln_iterator_uneven(const kiln_iterator* iterator);

/* The type of the items, which lives as long as the iterator. NULL for an output that takes any. */
KILN_API const kiln_type* kiln_iterator_type(const kiln_iterator* iterator);

KILN_API void kiln_iterator_retain(const kiln_iterator* iterator);
KILN_API void kiln_iterator_release(const kiln_iterator* iterator);

#endif
