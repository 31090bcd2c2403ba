// The bytes of an item that need care: its bools, and the gaps between its fields.
//
// A generated struct lists such bytes as Spans. It has `kiln_bools` if it holds a bool at any depth. If some of its
// bytes belong to no field, it lists the others as `kiln_used`.
#pragma once

#include "kiln/jit/base.hpp"

namespace kiln::jit {

template <int Offset, int Size>
struct Span {
  static constexpr int offset = Offset;
  static constexpr int size = Size;
};
template <class... Each>
struct Spans {};

// Calls `visit(offset)` for each byte of the spans.
template <class... S, class Visit>
KILN_INLINE void for_bytes(Spans<S...>, Visit visit) {
  const auto each = [&](int offset, int size) {
    for (int b = offset; b < offset + size; ++b) visit(b);
  };
  (each(S::offset, S::size), ...);
}

template <class T>
concept HoldsBool = same<T, bool> || requires { typename T::kiln_bools; };

// In memory, any byte but 0 is true, and C++ allows only 1. This rewrites the other values as 1.
template <class T>
KILN_INLINE void normalize_bools(T& item) {
  auto* const bytes = reinterpret_cast<unsigned char*>(&item);
  const auto normalize = [&](int b) {
    if (bytes[b] > 1) bytes[b] = 1;
  };
  if constexpr (same<T, bool>) {
    normalize(0);
  } else if constexpr (HoldsBool<T>) {
    for_bytes(typename T::kiln_bools{}, normalize);
  }
}

// The item in memory that the user filled, as a valid C++ value.
template <class T>
KILN_INLINE T load_value(const T* from) {
  if constexpr (HoldsBool<T>) {
    Bytes<sizeof(T), alignof(T)> bytes = *reinterpret_cast<const Bytes<sizeof(T), alignof(T)>*>(from);
    normalize_bools(reinterpret_cast<T&>(bytes));
    return reinterpret_cast<const T&>(bytes);
  } else {
    return *from;
  }
}

template <class S, class T>
KILN_INLINE void store_span(T* to, const T& from) {
  using Part = Bytes<S::size, widest(S::offset | S::size, widest(alignof(T)))>;
  copy_words(reinterpret_cast<Part*>(reinterpret_cast<char*>(to) + S::offset),
             reinterpret_cast<const Part*>(reinterpret_cast<const char*>(&from) + S::offset));
}

// Stores the fields of a struct, and leaves the bytes between them alone.
template <class T, class... S>
KILN_INLINE void store_fields(T* to, const T& from, Spans<S...>) {
  (store_span<S>(to, from), ...);
}

}  // namespace kiln::jit
