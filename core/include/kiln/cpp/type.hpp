// Types and values, and the types of a C++ program's own data.
#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstddef>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "kiln/c/type.h"
#include "kiln/cpp/handle.hpp"

namespace kiln {

struct Field;

// A default-constructed Type is "none".
class Type : public Handle<kiln_type, kiln_type_retain, kiln_type_release> {
 public:
  using Handle::Handle;
  Type(kiln_scalar scalar) : Handle(kiln_type_scalar(scalar)) {}

  static Type named(const std::string& name) { return Type(kiln_type_named, name.c_str()); }
  static Type vector(const Type& lane, std::size_t lanes) { return Type(kiln_type_vector, lane.get(), lanes); }
  static Type array(const Type& element, std::size_t length) { return Type(kiln_type_array, element.get(), length); }
  static Type pointer(const Type& pointee = {}) { return Type(kiln_type_pointer, pointee.get()); }
  static Type opaque(std::size_t size, std::size_t alignment = 1) { return Type(kiln_type_opaque, size, alignment); }
  static Type structure(const std::string& name, const std::vector<Field>& fields, std::size_t size = 0,
                        std::size_t alignment = 0);

  // See kiln_type_padded.
  Type padded() const { return Type(kiln_type_padded, get()); }

  std::string name() const { return kiln_type_name(get()); }
  std::size_t size() const { return kiln_type_size(get()); }
  std::size_t alignment() const { return kiln_type_alignment(get()); }
  std::vector<Field> fields() const;

  friend bool operator==(const Type& a, const Type& b) { return kiln_type_equal(a.get(), b.get()) != 0; }
};

struct Field {
  std::string name;
  Type type;
  std::size_t offset = KILN_NEXT_OFFSET;
};

inline Type Type::structure(const std::string& name, const std::vector<Field>& fields, std::size_t size,
                            std::size_t alignment) {
  std::vector<kiln_field> plain;
  plain.reserve(fields.size());
  for (const Field& field : fields) plain.push_back({field.name.c_str(), field.type.get(), field.offset});
  return Type(kiln_type_struct, name.c_str(), plain.data(), plain.size(), size, alignment);
}

inline std::vector<Field> Type::fields() const {
  std::vector<Field> all;
  for (std::size_t i = 0; i < kiln_type_field_count(get()); ++i) {
    const kiln_field field = kiln_type_field(get(), i);
    all.push_back({field.name, Type(field.type), field.offset});
  }
  return all;
}

// To describe a C++ type, declare `kiln::Type kiln_describe(kiln::Tag<T>)` beside it, or use KILN_STRUCT.
template <class T>
struct Tag {};

template <class T>
concept Described = requires { kiln_describe(Tag<std::remove_cv_t<T>>{}); };

template <class T>
const Type& type_of() {
  static const Type type = kiln_describe(Tag<std::remove_cv_t<T>>{});
  return type;
}

template <std::integral T>
Type kiln_describe(Tag<T>) {
  if constexpr (std::is_same_v<T, bool>) return KILN_BOOL;
  return static_cast<kiln_scalar>((std::is_signed_v<T> ? KILN_INT8 : KILN_UINT8) + std::countr_zero(sizeof(T)));
}
inline Type kiln_describe(Tag<float>) { return KILN_FLOAT32; }
inline Type kiln_describe(Tag<double>) { return KILN_FLOAT64; }
inline Type kiln_describe(Tag<std::complex<float>>) { return KILN_COMPLEX64; }
inline Type kiln_describe(Tag<std::complex<double>>) { return KILN_COMPLEX128; }

template <class T>
Type kiln_describe(Tag<T*>) {
  if constexpr (Described<T>) {
    return Type::pointer(type_of<T>());
  } else {
    return Type::pointer();
  }
}

template <Described T, std::size_t N>
Type kiln_describe(Tag<T[N]>) {
  return Type::array(type_of<T>(), N);
}

template <Described T, std::size_t N>
Type kiln_describe(Tag<std::array<T, N>>) {
  return Type::array(type_of<T>(), N);
}

// A type and a copy of one value's bytes. A default-constructed Value is "none".
class Value {
 public:
  Value() = default;
  Value(Type type, const void* bytes) : type_(std::move(type)), bytes_(static_cast<const char*>(bytes), type_.size()) {}
  template <Described T>
  Value(const T& value) : Value(type_of<T>(), &value) {}

  const Type& type() const { return type_; }
  const void* data() const { return type_ ? bytes_.data() : nullptr; }

 private:
  Type type_;
  std::string bytes_;
};

// KILN_STRUCT tries this for a member that `{}` does not initialise.
struct AnyInitialiser {
  template <class T>
  operator T() const;
};

}  // namespace kiln

// Describes a struct by its fields, up to 64 of them, in the struct's own namespace: KILN_STRUCT(Point, x, y)
// Kiln does not write a member that is left out. It sees that none is by trying one initialiser too many, which works
// for an aggregate that inherits no members.
#define KILN_STRUCT(T, ...)                                                                                 \
  [[maybe_unused]] inline ::kiln::Type kiln_describe(::kiln::Tag<T> tag) {                                  \
    const auto lists_all = []<class U>(::kiln::Tag<U>) {                                                    \
      return std::is_aggregate_v<U> && std::is_standard_layout_v<U> && KILN_OWNS_FIRST(U, __VA_ARGS__, ) && \
             requires { U{KILN_RESCAN_64(KILN_BRACES(__VA_ARGS__))}; } &&                                   \
             !requires { U{KILN_RESCAN_64(KILN_BRACES(__VA_ARGS__)){}}; } &&                                \
             !requires(::kiln::AnyInitialiser any) { U{KILN_RESCAN_64(KILN_BRACES(__VA_ARGS__)) any}; };    \
    };                                                                                                      \
    const auto type =                                                                                       \
        ::kiln::Type::structure(#T, {KILN_RESCAN_64(KILN_FIELDS(T, __VA_ARGS__))}, sizeof(T), alignof(T));  \
    return lists_all(tag) ? type.padded() : type;                                                           \
  }

#define KILN_OWNS_FIRST(U, field, ...) std::is_same_v<decltype(&U::field), decltype(U::field) U::*>
#define KILN_BRACES(field, ...) {}, __VA_OPT__(KILN_BRACES_AGAIN KILN_PARENTHESES(__VA_ARGS__))
#define KILN_BRACES_AGAIN() KILN_BRACES
#define KILN_FIELDS(T, field, ...)                                                  \
  ::kiln::Field{#field, ::kiln::type_of<decltype(T::field)>(), offsetof(T, field)}, \
      __VA_OPT__(KILN_FIELDS_AGAIN KILN_PARENTHESES(T, __VA_ARGS__))
#define KILN_FIELDS_AGAIN() KILN_FIELDS
#define KILN_PARENTHESES ()
#define KILN_RESCAN_64(...) KILN_RESCAN_16(KILN_RESCAN_16(KILN_RESCAN_16(KILN_RESCAN_16(__VA_ARGS__))))
#define KILN_RESCAN_16(...) KILN_RESCAN_4(KILN_RESCAN_4(KILN_RESCAN_4(KILN_RESCAN_4(__VA_ARGS__))))
#define KILN_RESCAN_4(...) KILN_RESCAN(KILN_RESCAN(KILN_RESCAN(KILN_RESCAN(__VA_ARGS__))))
#define KILN_RESCAN(...) __VA_ARGS__
