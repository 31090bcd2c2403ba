// What the passes move: a key and perhaps a value, in separate columns. An index stands for columns that are too wide.
#pragma once

#include "kiln/device/tile.cuh"
#include "layout.hpp"

namespace sorting {

using namespace kiln;
using constant::granule, constant::side, constant::threads, constant::wide_keys, constant::wide_values;

using Key = If<wide_keys != 0, unsigned, arg::keys_in::Item>;
using Value = If<wide_keys || wide_values, unsigned, arg::values_in::Item>;
constexpr bool has_values = arg::values_in::present && !wide_keys;

struct Record {
  Key key;
  Value value;
};

struct Less {
  template <class K>
  KILN_INLINE bool operator()(const K& a, const K& b) const {
    if constexpr (wide_keys) {
      const auto* keys = static_cast<const arg::keys_in::Item*>(stash.keys);
      __builtin_assume(__isGlobal(keys));
      return op(keys[a], keys[b]);
    } else {
      return op(a, b);
    }
  }

  const arg::op& op;
  Stash stash;
};

// Shared memory has two sides of records. Places below `side` are on the first, and the rest on the second.
constexpr int kKeysOffset = 128;  // A merge may load the key before the first.
constexpr int kValuesOffset = kKeysOffset + (2 * side * sizeof(Key) + 127) / 128 * 128;
KILN_INLINE Key* shared_keys() { return dynamic_shared<Key>(kKeysOffset); }
KILN_INLINE Value* shared_values() { return dynamic_shared<Value>(kValuesOffset); }

template <class T>
KILN_INLINE T* global_column(void* column) {
  __builtin_assume(__isGlobal(column));
  return static_cast<T*>(column);
}

template <class T, class Out>
KILN_INLINE void store_column(void* array, const Out& out, Count first, const T* tile, int count) {
  if constexpr (same<T, typename Out::Item>) {
    if (!out.contiguous() && array == nullptr) return store_tile<threads>(out, first, tile, count);
  }
  copy_out<threads>(global_column<T>(array) + first, tile, count);
}

// Writes the `count` records at `place` in shared memory to `to`, from `first` on. It starts with a barrier.
KILN_INLINE void store_records(Arrays to, const arg::keys_out& keys_out, const arg::values_out& values_out, Count first,
                               int place, int count) {
  store_column(to.keys, keys_out, first, shared_keys() + place, count);
  if constexpr (has_values) store_column(to.values, values_out, first, shared_values() + place, count);
}

}  // namespace sorting
