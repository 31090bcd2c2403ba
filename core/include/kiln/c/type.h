/* Types: the layout and meaning of an item, a value or an operator's state. */
#ifndef KILN_C_TYPE_H
#define KILN_C_TYPE_H

#include "kiln/c/status.h"

#define KILN_MAX_ITEM_SIZE 4096
#define KILN_MAX_STATE_SIZE 4096
#define KILN_MAX_SOURCE_SIZE (16 << 20)
#define KILN_MAX_NESTING 64
#define KILN_MAX_ALIGNMENT 128

typedef struct kiln_type kiln_type;

typedef enum kiln_scalar {
  KILN_BOOL,
  KILN_INT8,
  KILN_INT16,
  KILN_INT32,
  KILN_INT64,
  KILN_UINT8,
  KILN_UINT16,
  KILN_UINT32,
  KILN_UINT64,
  KILN_FLOAT16,
  KILN_BFLOAT16,
  KILN_FLOAT32,
  KILN_FLOAT64,
  KILN_COMPLEX64,
  KILN_COMPLEX128
} kiln_scalar;

/* As a field's offset: place it after the field before it, as a C compiler would. */
#define KILN_NEXT_OFFSET ((size_t)-1)

typedef struct kiln_field {
  const char* name;
  const kiln_type* type;
  size_t offset;
} kiln_field;

/* A scalar type, or NULL for a number outside the enumeration. Scalars live for ever and need no release. */
KILN_API const kiln_type* kiln_type_scalar(kiln_scalar scalar);

/* A scalar or vector type by name: "int32", "float32x3", or CUDA's "float3". */
KILN_API kiln_status kiln_type_named(const char* name, const kiln_type** out);

/* 1 to 4 lanes of an integer or float, laid out as in CUDA. */
KILN_API kiln_status kiln_type_vector(const kiln_type* lane, size_t lanes, const kiln_type** out);

/* A fixed-length array, for a struct's field. */
KILN_API kiln_status kiln_type_array(const kiln_type* element, size_t length, const kiln_type** out);

/* A pointer to `pointee`, or to void if that is NULL. */
KILN_API kiln_status kiln_type_pointer(const kiln_type* pointee, const kiln_type** out);

/* A struct, which operators know as `name`. A `size` or `alignment` of 0 is the one that a C compiler would choose. An
 * alignment below that of a field makes the struct packed. If you give a size or any offset, the bytes that belong to
 * no field may be someone else's, so Kiln never writes them. */
KILN_API kiln_status kiln_type_struct(const char* name, const kiln_field* fields, size_t field_count, size_t size,
                                      size_t alignment, const kiln_type** out);

/* The same struct, with your word that the bytes between its own fields are padding. Kiln may then overwrite them, and
 * so write whole items, which is faster. The two types are equal. */
KILN_API kiln_status kiln_type_padded(const kiln_type* type, const kiln_type** out);

/* Bytes with no known structure. Operators read them as `x.bytes`, or through a struct of their own. */
KILN_API kiln_status kiln_type_opaque(size_t size, size_t alignment, const kiln_type** out);

KILN_API const char* kiln_type_name(const kiln_type* type);
KILN_API size_t kiln_type_size(const kiln_type* type);
KILN_API size_t kiln_type_alignment(const kiln_type* type);
KILN_API int kiln_type_equal(const kiln_type* a, const kiln_type* b);

/* A struct's fields in order of offset; other types have none. What comes back lives as long as `type`. */
KILN_API size_t kiln_type_field_count(const kiln_type* type);
KILN_API kiln_field kiln_type_field(const kiln_type* type, size_t index);

KILN_API void kiln_type_retain(const kiln_type* type);
KILN_API void kiln_type_release(const kiln_type* type);

#endif
