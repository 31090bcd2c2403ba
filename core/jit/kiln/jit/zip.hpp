// The zip iterator: one field of a struct from each part.
#pragma once

#include "kiln/jit/iterators.hpp"

namespace kiln::jit {

// Moves one part's items in and out of the field F of T, which may be packed.
template <class T, class F, class Part>
struct Column {
  using Value = typename F::Type;

  static KILN_INLINE void put(T& item, const Value& value) {
    memcpy(reinterpret_cast<char*>(&item) + F::offset, &value, sizeof value);
  }
  static KILN_INLINE Value take(const T& item) {
    Value value;
    memcpy(&value, reinterpret_cast<const char*>(&item) + F::offset, sizeof value);
    return value;
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    Pack<Value, K> values;
    Part::template get_pack<R>(state + Part::offset, i, values);
    KILN_UNROLL
    for (int k = 0; k < K; ++k) put(pack.items[k], values.items[k]);
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    Pack<Value, K> values;
    KILN_UNROLL
    for (int k = 0; k < K; ++k) values.items[k] = take(pack.items[k]);
    Part::set_pack(state + Part::offset, i, values);
  }
};

// Part i is not written if bit i of `Kept` is set.
template <class T, int Kept, class AllFields, class... Parts>
struct Columns;

template <class T, int Kept, class... F, class... Parts>
struct Columns<T, Kept, Fields<F...>, Parts...> {
  using Item = T;

  static KILN_INLINE T get(State state, Count i) {
    T item{};
    (Column<T, F, Parts>::put(item, Parts::get(state + Parts::offset, i)), ...);
    return item;
  }
  static KILN_INLINE void set(State state, Count i, const T& item) {
    int kept = Kept;
    ((kept & 1 ? void() : Parts::set(state + Parts::offset, i, Column<T, F, Parts>::take(item)), kept >>= 1), ...);
  }
  static KILN_INLINE T* address(State, Count) { return nullptr; }
  static KILN_INLINE void prefetch(State state, Count first, Count end) {
    (Parts::prefetch(state + Parts::offset, first, end), ...);
  }
  template <Reach R, int K>
  static KILN_INLINE bool wide(State state, Count i) {
    return (Parts::template wide<R, K>(state + Parts::offset, i) && ...);
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    pack = {};
    (Column<T, F, Parts>::template get_pack<R>(state, i, pack), ...);
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    int kept = Kept;
    ((kept & 1 ? void() : Column<T, F, Parts>::set_pack(state, i, pack), kept >>= 1), ...);
  }
};

template <class T, int Kept, class... Parts>
using Zip = Columns<T, Kept, typename T::kiln_fields, Parts...>;

}  // namespace kiln::jit
