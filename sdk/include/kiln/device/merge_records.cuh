// The records that a merge sort moves, and their order. merge_pass.hpp explains the terms.
#pragma once

#include "kiln/device/merge.cuh"
#include "kiln/device/merge_pass.hpp"

namespace kiln::merging {

// A record's position in the input stands in for its wide columns. With wide keys it is the whole record.
using Index = unsigned;

// Gives a column its type, and tells the compiler that it lies in global memory.
template <class T>
KILN_INLINE T* global_column(void* column) {
  __builtin_assume(__isGlobal(column));
  return static_cast<T*>(column);
}

// `KeysIn` and `ValuesIn` are the types of the caller's inputs.
template <class KeysIn, class ValuesIn, bool WideKeys, bool WideValues, int Capacity>
struct RecordTypes {
  using Key = If<WideKeys, Index, typename KeysIn::Item>;
  using Value = If<ValuesIn::present && !WideKeys, If<WideValues, Index, typename ValuesIn::Item>, NoValue>;
  using Buffers = MergeBuffers<Key, Value, Capacity>;

  // The caller's comparison of two Keys.
  template <class Op>
  struct Less {
    KILN_INLINE bool operator()(const Key& a, const Key& b) const {
      if constexpr (WideKeys) {
        const auto* keys = global_column<typename KeysIn::Item>(stash.keys);
        return op(keys[a], keys[b]);
      } else {
        return op(a, b);
      }
    }

    const Op& op;
    Stash stash;
  };
};

}  // namespace kiln::merging
