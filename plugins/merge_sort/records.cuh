// The records that the kernels sort: their types, their order, and how a tile of them leaves shared memory.
#pragma once

#include "kiln/device/merge_records.cuh"
#include "kiln/device/tile.cuh"
#include "layout.hpp"

namespace sorting {

using namespace kiln;
using constant::granule, constant::threads, constant::wide_keys, constant::wide_values;

using Types = RecordTypes<arg::keys_in, arg::values_in, wide_keys != 0, wide_values != 0, constant::capacity>;
constexpr bool has_values = Types::Buffers::kHasValues;
using Key = Types::Key;
using Value = Types::Value;
using Buffers = Types::Buffers;
using Less = Types::Less<arg::op>;

// Writes a tile of one column to `array`, or if that is null, through the caller's iterator. Indices always have an
// array.
template <class T, class Out>
KILN_INLINE void store_column(void* array, const Out& out, Count first, const T* tile, int count) {
  if constexpr (same<T, typename Out::Item>) {
    if (!out.contiguous() && array == nullptr) return store_tile<threads>(out, first, tile, count);
  }
  copy_out<threads, kWholeTile, /*Waits=*/false>(global_column<T>(array) + first, tile, count);
}

// Writes the `count` records at `place` in the buffers to `to`, from position `first` on. It starts with a barrier.
// The buffers are in use until finish_copies_out().
KILN_INLINE void store_records(Arrays to, const arg::keys_out& keys_out, const arg::values_out& values_out, Count first,
                               int place, int count) {
  store_column(to.keys, keys_out, first, Buffers::keys() + place, count);
  if constexpr (has_values) store_column(to.values, values_out, first, Buffers::values() + place, count);
}

}  // namespace sorting
