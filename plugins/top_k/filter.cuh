// The filter, in which nearly all the time goes: a warp reads keys, and marks those that survive a threshold.
//
// A section is cut into stretches. In each, a lane loads several packs by vectorised access, and marks in a bit mask
// the keys that survive. Few do, so those are read again one by one, from the cache. The keys before the first aligned
// pack and after the last whole one make one more stretch, the edges.
//
//          head |            stretch 0            |            stretch 1            | tail
//   lane   0 1  | 0  1  2 ... 31  0  1  2 ... 31  | 0  1  2 ... 31  0  1  2 ... 31  | 2 3 4
//                 first pack      second pack
#pragma once

#include "keys.cuh"
#include "kiln/device/tile.cuh"

namespace top {

// The last record that survives. It need not be a record of the input: any key and position will do.
struct Threshold {
  static KILN_INLINE Threshold at(const Keys& keys, Position position) {
    return {.key = keys.key(max(position, 0)), .position = position};
  }

  KILN_INLINE bool exists() const { return position != kNoThreshold; }
  KILN_INLINE bool admits(const Keys& keys, const Key& other, Position other_position) const {
    return !exists() || keys.before(other, key, other_position <= position);
  }

  Key key;
  Position position;
};

constexpr int kPack = wide_keys ? 1 : arg::keys_in::pack;
using KeyPack = Pack<Key, kPack>;

// A lane loads `Packs` packs of each stretch. Whole warps call each function.
template <int Packs>
class Filter {
  static_assert(Packs * kPack <= 32);

 public:
  static constexpr int kStretch = 32 * Packs * kPack;

  KILN_INLINE explicit Filter(const Keys& keys) : keys_(keys) {
    const int aligned = first_lane<kPack>([&](int i) { return keys.input().wide(keys.index(0) + i); });
    vectorised_ = !wide_keys && keys.stride() == 1 && aligned < kPack;
    head_ = vectorised_ ? aligned : 0;
    if (keys.length() <= 32) head_ = keys.length();  // Each lane then takes one key.
    packs_ = unsigned(keys.length() - head_) / kPack;
  }

  KILN_INLINE bool vectorised() const { return vectorised_; }
  KILN_INLINE int packs() const { return packs_; }
  KILN_INLINE int stretches() const { return (packs_ + 32U * Packs - 1) / (32 * Packs) + (edge_keys() > 0); }
  KILN_INLINE Position position_of(int pack) const { return head_ + pack * kPack; }

  template <class P = KeyPack>
  KILN_INLINE P load_pack(int pack) const {
    if constexpr (wide_keys) {
      return P{{position_of(pack)}};
    } else {
      const arg::keys_in& in = keys_.input();
      if (!in.contiguous()) return P(in.load_pack(keys_.index(0) + position_of(pack)));
      P keys;
      copy_words(&keys, reinterpret_cast<const P*>(in.address(keys_.index(0) + head_)) + pack);
      return keys;
    }
  }

  // Some of a lane's keys in one stretch.
  struct Marks {
    KILN_INLINE bool any() const { return bits != 0; }
    KILN_INLINE int count() const { return __popc(bits); }
    // Removes one of them, and returns its position.
    KILN_INLINE Position pop() {
      const unsigned bit = 31 - __clz(bits);
      bits ^= 1U << bit;
      return first + bit + bit / kPack * (31 * kPack);
    }

    unsigned bits;
    Position first;  // of the lane's first key
  };

  // Marks the stretch's survivors.
  KILN_INLINE Marks mark(int stretch, const Threshold& threshold) const {
    const int first_pack = stretch * (32 * Packs);
    if (first_pack >= packs_) {
      const Position position = lane() < head_ ? lane() : lane() + packs_ * kPack;
      return {lane() < edge_keys() && threshold.admits(keys_, keys_.key(position), position), position};
    }
    const unsigned bits = threshold.exists() ? compare(first_pack, threshold) : ~0U;
    const int own_packs = clamp((packs_ - first_pack - lane() + 31) >> 5, 0, Packs);
    return {bits & lowest_bits(own_packs * kPack), position_of(first_pack + lane())};
  }

 private:
  KILN_INLINE int edge_keys() const { return keys_.length() - packs_ * kPack; }

  // Sets a bit for each of this lane's keys that survives. A lane whose pack lies past the end takes the last one.
  KILN_INLINE unsigned compare(int first_pack, const Threshold& threshold) const {
    const auto own_pack = [&](int p) { return min(first_pack + 32 * p + lane(), packs_ - 1); };
    if (!vectorised_) {
      unsigned marks = 0;
#pragma unroll(ranked ? 4 : 2)
      for (unsigned bit = 0; bit < Packs * kPack; ++bit) {
        const Position position = position_of(own_pack(bit / kPack)) + bit % kPack;
        marks |= unsigned(keys_.before(keys_.key(position), threshold.key, position <= threshold.position)) << bit;
      }
      return marks;
    }

    KeyPack packs[Packs];
#pragma unroll
    for (int p = 0; p < Packs; ++p) packs[p] = load_pack(own_pack(p));
    const auto where = [&](auto holds) {
      unsigned marks = 0;
#pragma unroll
      for (int bit = 0; bit < Packs * kPack; ++bit) {
        if (holds(packs[bit / kPack].items[bit % kPack], bit)) marks |= 1U << bit;
      }
      return marks;
    };

    // A key that equals the threshold's survives unless it lies after it.
    const int reach = threshold.position - position_of(first_pack);
    if constexpr (ranked) {
      // A built-in comparison is so short that choosing its operands would double its cost. So only the threshold's own
      // stretch looks at positions.
      unsigned marks = 0;
      if (reach >= 0) marks = ~where([&](const Key& key, int) { return keys_.less(threshold.key, key); });
      if (reach >= kStretch - 1) return marks;
      if (reach >= 0) marks &= keys_within(reach);
      return marks | where([&](const Key& key, int) { return keys_.less(key, threshold.key); });
    } else {
      const unsigned wins_tie = keys_within(reach);
      return where([&](const Key& key, int bit) { return keys_.before(key, threshold.key, wins_tie >> bit & 1); });
    }
  }

  // The bits of this lane's keys that lie at most `reach` after the start of their stretch.
  static KILN_INLINE unsigned keys_within(int reach) {
    const unsigned span = max(reach + 1 - lane() * kPack, 0);
    return lowest_bits(span / (32 * kPack) * kPack + min(span % (32 * kPack), unsigned(kPack)));
  }
  // All 32, if `count` is more.
  static KILN_INLINE unsigned lowest_bits(unsigned count) { return __funnelshift_lc(~0U, 0, count); }

  const Keys& keys_;
  bool vectorised_;
  int head_;
  int packs_;
};

}  // namespace top
