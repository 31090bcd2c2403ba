// How the kernels read a segment's keys, compare them, and write its results.
//
// A record stands for one key of the input. Records are ordered by key and then by position, so no two tie, and the
// first k records are those of the stable sort. Whatever order the kernels find them in, the result is the same.
#pragma once

#include "kiln/device/warp.cuh"
#include "layout.hpp"

namespace top {

using namespace kiln;
using constant::ranked, constant::strided, constant::wide_keys;

// A key as threads hold it. A wide key is too large for registers, so its position stands in for it, and each
// comparison reads the input.
using Key = If<wide_keys != 0, Position, arg::keys_in::Item>;

// Under a built-in order on up to 32 bits, a record holds its key's rank. Two records then compare as 64-bit integers.
using SortKey = If<ranked != 0, unsigned, Key>;

struct alignas(widest(constant::record_size)) Record {
  Position position;
  SortKey key;
};
static_assert(sizeof(Record) == constant::record_size);

// The same as warp(), but the compiler can see that all lanes agree. It then keeps what follows from this number in
// uniform registers, and does not guard the warp's shuffles against divergence.
KILN_INLINE int uniform_warp() { return from_lane(warp(), 0); }

// The keys of one section of a segment, and their order.
class Keys {
 public:
  KILN_INLINE Keys(const arg::keys_in& in, const arg::op& op, const Segment& segment, int section = 0)
      : in_(in),
        op_(op),
        stride_(segment.stride),
        first_(segment.first + section * kSectionLength * stride()),
        length_(min(segment.length - section * kSectionLength, kSectionLength)) {}

  KILN_INLINE const arg::keys_in& input() const { return in_; }
  KILN_INLINE int length() const { return length_; }
  KILN_INLINE Count stride() const { return strided ? stride_ : 1; }
  // The index in the input of the key at a position.
  KILN_INLINE Count index(Position position) const { return first_ + position * stride(); }

  // These are templates so that the branches that are left out need not compile.
  template <class K = Key>
  KILN_INLINE K key(Position position) const {
    if constexpr (wide_keys) {
      return position;
    } else {
      // From the section's own address, a key's takes one instruction instead of four.
      if (in_.contiguous() && !strided) return K(in_.address(first_)[position]);
      return K(in_[index(position)]);
    }
  }

  template <class K>
  KILN_INLINE bool less(const K& a, const K& b) const {
    if constexpr (wide_keys) {
      return less_at(index(a), index(b));
    } else {
      return op_(a, b);
    }
  }

  // Whether `a` goes before `b`, where it `wins_tie` or not. That takes one call of the comparator either way.
  template <class K>
  KILN_INLINE bool before(const K& a, const K& b, bool wins_tie) const {
    return less(pick(wins_tie, b, a), pick(wins_tie, a, b)) != wins_tie;
  }

  template <class R>
  KILN_INLINE bool operator()(const R& a, const R& b) const {
    if constexpr (ranked) {
      return __builtin_bit_cast(unsigned long long, a) < __builtin_bit_cast(unsigned long long, b);
    } else {
      return before(a.key, b.key, a.position < b.position);
    }
  }

  template <class K>
  KILN_INLINE SortKey sort_key(const K& key) const {
    if constexpr (ranked) {
      return op_.rank(key);
    } else {
      return key;
    }
  }
  KILN_INLINE Record operator[](Position position) const { return {position, sort_key(key(position))}; }

  // Compares the keys at two indices of the input.
  KILN_INLINE bool less_at(Count a, Count b) const {
    return in_.addressable() ? op_(*in_.address(a), *in_.address(b)) : op_(in_[a], in_[b]);
  }

 private:
  const arg::keys_in& in_;
  const arg::op& op_;
  Count stride_;
  Count first_;
  int length_;
};

// Where results go. Keys and values are read again from the input, so they may have any size.
struct Results {
  // Writes the segment's item at `position` as its result number `rank`.
  KILN_INLINE void write(const Segment& segment, Count rank, Count position) const {
    const Count stride = strided ? segment.stride : 1;
    const Count from = segment.first + position * stride;
    const Count to = segment.out + rank * stride;
    const auto key = keys_in[from];
    copy_value(values_in, from, to);
    keys_out.store(to, key);
    write_index(indices_out, to, position);
  }

  template <class In>
  KILN_INLINE void copy_value(const In& in, Count from, Count to) const {
    if constexpr (In::present) values_out.store(to, in[from]);
  }
  template <class Out>
  static KILN_INLINE void write_index(const Out& out, Count to, Count position) {
    if constexpr (Out::present) out.store(to, position);
  }

  const arg::keys_in& keys_in;
  const arg::keys_out& keys_out;
  const arg::indices_out& indices_out;
  const arg::values_in& values_in;
  const arg::values_out& values_out;
};

}  // namespace top
