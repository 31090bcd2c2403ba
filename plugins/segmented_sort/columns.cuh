// The records that the kernels sort, and how they move between the caller's iterators and shared memory.
#pragma once

#include "kiln/device/copy.cuh"
#include "kiln/device/merge_records.cuh"
#include "segments.hpp"

namespace segment_sort {

using namespace kiln;
using constant::granule, constant::threads;

constexpr bool wide_keys = constant::wide_keys != 0;
constexpr bool wide_values = constant::wide_values != 0;
constexpr TileShape kShape{.threads = threads,
                           .blocks = constant::blocks,
                           .capacity = constant::capacity,
                           .granule = granule,
                           .most_ways = constant::most_ways};

template <int Capacity>
using Types = RecordTypes<arg::keys_in, arg::values_in, wide_keys, wide_values, Capacity>;
using TileBuffers = Types<constant::capacity>::Buffers;
using Key = TileBuffers::Key;
using Value = TileBuffers::Value;
constexpr bool has_values = TileBuffers::kHasValues;

struct Less : Types<constant::capacity>::Less<arg::op> {
  // An order by the keys' numbers reads nothing else, and has no effects.
  static constexpr bool kTakesAnyBits = constant::rank_bits > 0 && !wide_keys;
};

// The input of one column. In place of a wide one, it gives each item's index.
template <class T, bool Wide, class In>
struct Source {
  KILN_INLINE T operator[](Count i) const {
    if constexpr (same<T, NoValue>) {
      return {};
    } else if (is_transposed()) {
      return global_column<T>(transposed)[i];
    } else if constexpr (Wide) {
      return i;
    } else {
      return in[i];
    }
  }

  // A warp starts to load `count` items from index `first` on. That needs a barrier before it and one after it, since
  // it may be a bulk copy.
  KILN_INLINE void start(Loads<threads>& loads, T* tile, Count first, int count) const {
    if constexpr (!same<T, NoValue>) {
      if (is_transposed()) return loads.start<32>(tile, global_column<T>(transposed) + first, count);
      if constexpr (!Wide) {
        if (in.flat()) return loads.start<32>(tile, in.address(first), count);
      }
      constexpr int kLoadsInFlight = sizeof(T) <= 8 ? 4 : 2;
      in_full_batches<32, kLoadsInFlight>(
          lane(), count, [&](int i) { return (*this)[first + i]; }, [&](int i, const T& item) { tile[i] = item; });
    }
  }

  KILN_INLINE void prefetch(Count first, Count end) const {
    if constexpr (!same<T, NoValue> && !Wide) in.prefetch(first, end);
  }

  KILN_INLINE bool is_transposed() const { return constant::columns != 0 && transposed != nullptr; }

  const In& in;
  void* transposed = nullptr;  // a copy to read instead
};

// The output of one column. In place of a wide one, it takes the sorted indices.
template <class T, bool Wide, class Out>
struct Sink {
  KILN_INLINE void store(Count i, const T& item) const {
    if constexpr (!same<T, NoValue>) {
      if constexpr (Wide) {
        order[i] = item;
      } else {
        out.store(i, item);
      }
    }
  }

  // The block writes `count` items from index `first` on: to `array`, or if that is null, one by one to the output.
  KILN_INLINE void store_tile(void* array, Count first, const T* tile, int count) const {
    if constexpr (!same<T, NoValue>) {
      if (array != nullptr) {
        return copy_out<threads, kWholeTile, /*Waits=*/false>(global_column<T>(array) + first, tile, count);
      }
#pragma unroll 1
      for (int i = threadIdx.x; i < count; i += threads) store(first + i, tile[i]);
    }
  }

  const Out& out;
  Index* order;
};

struct Inputs {
  template <class Buffers>
  KILN_INLINE typename Buffers::Record read(Count i) const {
    return {keys[i], values[i]};
  }

  Source<Key, wide_keys, arg::keys_in> keys;
  Source<Value, wide_values, arg::values_in> values;
};

struct Outputs {
  KILN_INLINE Outputs(const arg::keys_out& keys_out, const arg::values_out& values_out, Index* order)
      : keys{keys_out, order}, values{values_out, order} {}

  template <class Record>
  KILN_INLINE void write(Count i, const Record& record) const {
    keys.store(i, record.key);
    values.store(i, record.value);
  }

  // The block writes the `count` records at `place`, which all its threads must be able to see. The buffers are in use
  // until finish_copies_out().
  KILN_INLINE void write_tile(Arrays arrays, Count first, int place, int count) const {
    keys.store_tile(arrays.keys, first, TileBuffers::keys() + place, count);
    values.store_tile(arrays.values, first, TileBuffers::values() + place, count);
  }

  Sink<Key, wide_keys, arg::keys_out> keys;
  Sink<Value, wide_values, arg::values_out> values;
};

}  // namespace segment_sort
