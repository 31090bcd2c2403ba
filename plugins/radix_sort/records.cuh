// The records that the kernels sort: their types, their ranks, and how a tile of them enters and leaves shared memory.
#pragma once

#include "kiln/device/split_tile.cuh"
#include "kiln/device/tile.cuh"
#include "schedule.hpp"

namespace radix {

using namespace kiln;

using Key = arg::keys_in::Item;
using Value = arg::values_in::Item;
using Rank = If<(constant::rank_bits <= 32), unsigned, Wide>;

// Small values are staged: they pass through shared memory with their keys. Large ones go from one global array to the
// other, since each fills whole sectors by itself.
constexpr bool kStaged = constant::staged != 0;
constexpr bool kUnstaged = arg::values_in::present && !kStaged;
// A value that is one word moves with its key. Others move word by word, so that neighbouring lanes stay coalesced.
constexpr bool kValueMovesWithKey = kStaged && sizeof(Value) == widest(alignof(Value));

// Gives a pointer its type, and tells the compiler that it points to global memory.
template <class T>
KILN_INLINE T* global(const void* memory) {
  __builtin_assume(__isGlobal(memory));
  return static_cast<T*>(const_cast<void*>(memory));
}

// Whether a column is the caller's iterator, and not the `array`. For a plain pointer this is known at link time.
template <class Iterator>
KILN_INLINE bool is_iterator(const Iterator& iterator, const void* array) {
  return !iterator.contiguous() && array == nullptr;
}

// The caller's arguments.
struct Operands {
  KILN_INLINE Rank rank(const Key& key) const { return Rank(order.rank(key)) >> bits.shift & Rank(bits.mask); }

  // Whether records of equal rank can differ, so that their order shows.
  KILN_INLINE bool order_shows() const {
    return arg::values_in::present || !order.tells_keys_apart() || bits.mask != ~Wide{0} >> (64 - constant::rank_bits);
  }

  KILN_INLINE Key key_at(const void* keys, Count i) const {
    return is_iterator(keys_in, keys) ? keys_in[i] : global<Key>(keys)[i];
  }

  const arg::keys_in& keys_in;
  const arg::keys_out& keys_out;
  const arg::values_in& values_in;
  const arg::values_out& values_out;
  const arg::order& order;
  BitRange bits;
};

// The bin of a rank.
struct Binner {
  KILN_INLINE explicit Binner(const Bins& bins, Wide kept = ~Wide{0})
      : low(bins.low), mask(kept), shift(bins.shift), last(bins.last) {}
  KILN_INLINE unsigned operator()(Rank rank) const { return min((max(rank, low) - low) >> shift & mask, Rank(last)); }

  Rank low;
  Rank mask;
  int shift;
  unsigned last;
};

// Asks for records [first, first + count) to be brought into L2. One thread calls it.
KILN_INLINE void prefetch_records(const Operands& operands, Arrays from, Count first, int count) {
  const auto column = [&](const auto& in, const void* array) {
    if (is_iterator(in, array)) return in.prefetch(first, first + count);
    const auto* const items = global<decltype(in[0])>(array) + first;
    prefetch_bytes(items, items + count);
  };
  column(operands.keys_in, from.keys);
  if constexpr (kStaged) column(operands.values_in, from.values);
}

// Up to `Capacity` records in a block's dynamic shared memory, in the order in which they lay in global memory.
//
//   | the order: `OrderWords` words | keys | staged values |
//
// Each column has room to be misaligned by as much as its source, which bulk copies need. Keys may be read up to
// `KeyCapacity`.
template <int Threads, int OrderWords, int Capacity, int KeyCapacity = Capacity>
class Tile {
  static constexpr int kKeys = 4 * OrderWords;
  static constexpr int kValues = kKeys + column_bytes(KeyCapacity, sizeof(Key));

 public:
  static constexpr int kBytes = kValues + (kStaged ? column_bytes(Capacity, sizeof(Value)) : 0);

  // Starts loading records [first, first + count). They are there after loads.finish().
  KILN_INLINE Tile(Loads<Threads>& loads, const Operands& operands, Arrays from, Count first, int count)
      : operands_(operands), from_values_(from.values), first_(first), count_(count) {
    keys_ = start_column(loads, kKeys, operands.keys_in, from.keys);
    if constexpr (kStaged) values_ = start_column(loads, kValues, operands.values_in, from.values);
  }

  static KILN_INLINE unsigned* order() { return dynamic_shared<unsigned>(); }
  KILN_INLINE const Key* keys() const { return keys_; }
  KILN_INLINE Rank rank(int i) const { return operands_.rank(keys_[i]); }

  // Copies the unstaged values to the same places of another array, and reads them from there afterwards. A barrier
  // must follow.
  KILN_INLINE void move_values_aside(void* array) {
    move_values<Threads>(array, [&](int i) { return Move{.from = i, .to = first_ + i}; });
    from_values_ = array;
  }

  // Writes the record that word i of the order names to position `place(i, word)` of `to`. The block's first `Writers`
  // threads call it. for_positions() explains `Granule` and `skew`.
  template <int Writers, int Granule = 1, class PlaceOf>
  KILN_INLINE void store(Arrays to, int skew, PlaceOf place) const {
    for_positions<Writers, Granule>(skew, place, [&](unsigned word, Count position) {
      put(operands_.keys_out, to.keys, position, keys_[word & kIndexMask]);
      if constexpr (kValueMovesWithKey) put(operands_.values_out, to.values, position, values_[word & kIndexMask]);
    });
    if constexpr (arg::values_in::present && !kValueMovesWithKey) {
      move_values<Writers>(to.values, [&](int i) {
        const unsigned word = order()[i];
        return Move{.from = int(word & kIndexMask), .to = place(i, word)};
      });
    }
  }

  // The same, where the order holds the keys themselves. Key i goes to position `place(i, key)`.
  template <int Writers, class PlaceOf>
  KILN_INLINE void store_keys(Arrays to, PlaceOf place) const {
    const auto key_in = [](const unsigned& word) { return reinterpret_cast<const Key&>(word); };
    for_positions<Writers, 1>(
        0, [&](int i, unsigned word) { return place(i, key_in(word)); },
        [&](unsigned word, Count position) { put(operands_.keys_out, to.keys, position, key_in(word)); });
  }

 private:
  struct Move {
    int from;  // in the tile
    Count to;
  };

  // Calls `write(word, position)` once for each word of the order. L2 takes longer over a sector that two warps each
  // write a part of, and there are two ways to avoid that:
  //
  // - If the positions are consecutive, the first warp starts `skew` words early, which aligns every warp's stores.
  // - Otherwise the warps' windows of 32 words overlap by `Granule - 1`. Each aligned granule of positions then lies
  //   wholly in the window that holds its start among its first lanes, and that warp writes it.
  template <int Writers, int Granule, class PlaceOf, class Write>
  KILN_INLINE void for_positions(int skew, PlaceOf place, Write write) const {
    constexpr int kWarpStep = 32 - (Granule - 1);
    constexpr int kStep = Writers / 32 * kWarpStep;
    const int start = warp() * kWarpStep + lane() - (Granule - 1) - skew;
#pragma unroll 4
    for (int i = start < 0 ? start + kStep : start; i < count_; i += kStep) {
      const unsigned word = order()[i];
      const Count position = place(i, word);
      if (Granule == 1 || unsigned(lane() - unsigned(position) % Granule) < kWarpStep) write(word, position);
    }
  }

  template <class In, class T = typename In::Item>
  KILN_INLINE const T* start_column(Loads<Threads>& loads, int offset, const In& in, const void* array) const {
    const T* source = global<T>(array) + first_;
    if (is_iterator(in, array)) {
      if (!in.flat()) {
        gather_tile<Threads>(dynamic_shared<T>(offset), in, first_, count_);
        return dynamic_shared<T>(offset);
      }
      source = in.address(first_);
    }
    T* const items = dynamic_shared<T>(offset + misalignment(source));
    loads.start(items, source, count_);
    return items;
  }

  template <class Out, class T>
  static KILN_INLINE void put(const Out& out, void* array, Count i, const T& item) {
    if (is_iterator(out, array)) return out.store(i, item);
    global<T>(array)[i] = item;
  }

  // It is a template so that it is not compiled for a sort that has no values.
  template <int Movers, class MoveOf, class In = arg::values_in, class Out = arg::values_out>
  KILN_INLINE void move_values(void* to, MoveOf move_of) const {
    const In& in = operands_.values_in;
    const Out& out = operands_.values_out;
    const bool gathered = !kStaged && is_iterator(in, from_values_);
    const Value* const from = kStaged ? values_ : global<Value>(from_values_) + first_;
    if (gathered || is_iterator(out, to)) {
#pragma unroll 1
      for (int i = threadIdx.x; i < count_; i += Movers) {
        const Move move = move_of(i);
        put(out, to, move.to, gathered ? in[first_ + move.from] : from[move.from]);
      }
      return;
    }
    using Piece = Word<widest(alignof(Value))>;
    constexpr unsigned kPieces = sizeof(Value) / sizeof(Piece);
    constexpr int kPiecesInFlight = kStaged ? 2 : 8;
    in_batches<Movers, kPiecesInFlight>(
        threadIdx.x, count_ * kPieces,
        [&](unsigned p) { return reinterpret_cast<const Piece*>(from + move_of(p / kPieces).from)[p % kPieces]; },
        [&](unsigned p, const Piece& piece) {
          global<Piece>(to)[move_of(p / kPieces).to * kPieces + p % kPieces] = piece;
        });
  }

  const Operands& operands_;
  const Key* keys_;
  const Value* values_ = nullptr;
  const void* from_values_;
  Count first_;
  int count_;
};

}  // namespace radix
