#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/counted.hpp"
#include "base/hash.hpp"
#include "kiln/c/type.h"

namespace kiln::core {

using TypeRef = Ref<kiln_type>;

enum class TypeKind { scalar, vector, array, pointer, structure, opaque };
enum class Category { boolean, signed_integer, unsigned_integer, real, complex, other };

// What may lie in the bytes of a struct that belong to no field, from the most harmless to the least.
enum class Gaps {
  padding,  // there are none, or they are known to hold nothing
  unknown,  // they lie where a C compiler would pad, and yet may hold a field that was not described
  fields    // they are larger than padding would be, so they surely do
};

// The bytes [begin, end) of an item.
struct ByteSpan {
  int begin;
  int end;
};

struct TypeField {
  std::string name;
  TypeRef type;
  std::size_t offset;
};

}  // namespace kiln::core

struct kiln_type : kiln::core::Counted {
  kiln::core::TypeKind kind{};
  std::string name;
  std::size_t size = 0;
  std::size_t alignment = 1;

  kiln::core::Category category = kiln::core::Category::other;  // of a scalar
  kiln::core::TypeRef element;                                  // of a vector, array or pointer
  std::size_t length = 0;                                       // of a vector or array
  std::vector<kiln::core::TypeField> fields;                    // in order of offset

  bool packed = false;  // some field, at any depth, is not aligned
  bool holds_pointer = false;
  std::vector<kiln::core::ByteSpan> used;   // the bytes of its fields at any depth, or all if it has no gaps
  std::vector<kiln::core::ByteSpan> bools;  // likewise

  // Neither of these is in the hash: they change how memory is written, and not what an item is.
  bool padded = false;                                // its own gaps are known to be padding
  kiln::core::Gaps gaps = kiln::core::Gaps::padding;  // the worst at any depth

  int depth = 0;
  kiln::core::Hash hash;

  bool is(kiln_scalar scalar) const;
  bool is_integer() const {
    return category == kiln::core::Category::signed_integer || category == kiln::core::Category::unsigned_integer;
  }
  bool is_int128() const { return is_integer() && size == 16; }
  bool is_half() const { return category == kiln::core::Category::real && size == 2; }
  // Whether only its fields may be written.
  bool fieldwise() const { return gaps != kiln::core::Gaps::padding; }
  bool operator==(const kiln_type& other) const { return hash == other.hash; }
};

namespace kiln::core {

using Type = kiln_type;

const TypeRef& scalar_type(kiln_scalar scalar);
// Core computes in this type where no other holds a result. Users never see it: they are shown its `element`.
TypeRef int128_type(const TypeRef& element);
TypeRef vector_type(const Type& lane, std::size_t lanes);
TypeRef array_type(const Type& element, std::size_t length);
TypeRef pointer_type(const Type* pointee);
TypeRef struct_type(const std::string& name, std::vector<TypeField> fields, std::size_t size = 0,
                    std::size_t alignment = 0);
TypeRef padded_type(const Type& structure);
TypeRef opaque_type(std::size_t size, std::size_t alignment);

// The scalar or vector type of that name, Kiln's or CUDA's, or null.
TypeRef find_type(std::string_view name);

// How the user's code spells a scalar, where that is not its name: "float" for float32.
const char* spelling(const Type& scalar);

// The name with a struct's fields, for messages.
std::string describe(const Type& type);

void check_aligned(const Type& type, const void* address);

// Refuses a type that cannot be passed by value.
const Type& item_type(const Type* type, const char* name);

}  // namespace kiln::core
