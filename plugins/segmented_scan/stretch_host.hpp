// Scans a *stretch* of whole segments that lie end to end, on one host thread, with no branch at their ends. A loop
// over each segment would end in a mispredicted branch, which costs as much as a dozen items.
//
// Each group of 32 bytes of items gets a Hillis-Steele scan. A step adds to each lane the one at twice the distance of
// the step before, unless the lane's fold has already reached its segment's head:
//
//   items         a  b   c    | d  e   f    g
//   distance 1    a  ab  bc   | d  de  ef   fg
//   distance 2    a  ab  abc  | d  de  def  defg
//
// Lanes that have reached no head by then take the carry from the groups before. A group is one vector with AVX2 and
// two without, so all instruction levels give the same bits.
#pragma once

#include "kiln/device/host_map.hpp"
#include "kiln/device/host_prefetch.hpp"
#include "kiln/jit/convert.hpp"
#include "kiln/jit/host_traits.hpp"

namespace segment_scan {

using namespace kiln;

// The steps also combine items of different segments, and drop those results. So the operator must be one where that
// cannot show.
template <class T>
constexpr bool kScansStretches =
    host::kThreadSafe && (host::kAdds<arg::op> || host::kAssociates<arg::op>)&&(jit::one_of<T, float, double> ||
                                                                                (jit::Integer<T> && sizeof(T) >= 4));

// Which items of a stretch start a segment.
struct Heads {
  // The most items in a stretch. A carry of floats then takes at most 128 additions.
  static constexpr Count kMost = 1024;

  // Those of the eight items from `first` on, as bits. The product moves the lowest bit of each byte into the top byte.
  static KILN_INLINE unsigned bits_at(const unsigned char* first) {
    unsigned long long bytes;
    __builtin_memcpy(&bytes, first, sizeof bytes);
    return (bytes & 0x0101010101010101) * 0x0102040810204080 >> 56;
  }

  // Each is 1 or 0. A group may reach into the spare ones at the end.
  alignas(64) unsigned char flags[kMost + 16];
};

// For each pattern of heads in a group, a word of four bytes with a bit for each lane. Bytes 0 to 2 have the lanes that
// the steps of distance 1, 2 and 4 leave alone, and byte 3 those that take no carry.
struct IdleLanes {
  constexpr IdleLanes() {
    for (unsigned heads = 0; heads < 256; ++heads) {
      unsigned done = heads;
      for (int step = 0; step < 3; ++step) {
        const int distance = 1 << step;
        words[heads] |= (done | ((1 << distance) - 1)) << 8 * step;
        done = (done | done << distance) & 0xff;
      }
      words[heads] |= done << 24;
    }
  }
  unsigned words[256] = {};
};
inline constexpr IdleLanes kIdleLanes;

template <class T>
class StretchScan {
 public:
  // Scans the first `count` items. The first of them is a head.
  template <class In, class Out>
  KILN_INLINE void run(const In& in, const Out& out, const unsigned char* heads, Count count) const {
    Items carry{};
    const auto take = [&](Count first, int lanes) KILN_INLINE_LAMBDA {
      Group items{};
      if (lanes == kGroupLanes && in.contiguous()) {
        for_parts([&](int p) { __builtin_memcpy(&items[p], in.address(first + p * kLanes), sizeof(Items)); });
      } else {
        for (int k = 0; k < lanes; ++k) items[k / kLanes][k % kLanes] = in[first + k];
      }
      scan_group(items, Heads::bits_at(heads + first), carry);
      if (lanes == kGroupLanes && out.contiguous()) {
        for_parts([&](int p) { __builtin_memcpy(out.address(first + p * kLanes), &items[p], sizeof(Items)); });
      } else {
        for (int k = 0; k < lanes; ++k) out.store(first + k, items[k / kLanes][k % kLanes]);
      }
    };
    Count i = 0;
    for (; i + kGroupLanes <= count; i += kGroupLanes) {
      host::prefetch_ahead(in, i, 1);
      host::prefetch_ahead(out, i, 1);
      take(i, kGroupLanes);
    }
    if (i < count) take(i, count - i);
  }

  arg::op op;
  arg::init init;
  arg::exclusive exclusive;

 private:
#ifdef __AVX2__
  static constexpr int kParts = 1;
#else
  static constexpr int kParts = 2;  // The compiler would take a vector that is too wide apart into single items.
#endif
  static constexpr int kGroupLanes = 32 / sizeof(T);
  static constexpr int kLanes = kGroupLanes / kParts;
  using Bits = Word<sizeof(T)>;
  typedef T Items __attribute__((vector_size(32 / kParts)));
  typedef Bits Words __attribute__((vector_size(32 / kParts)));
  using Group = Items[kParts];

  // Calls `step(p)` for each vector of a group, from the last to the first.
  template <class Step>
  static KILN_INLINE void for_parts(const Step& step) {
    if constexpr (kParts > 1) step(1);
    step(0);
  }

  // Lane k gets lane `First` + k * `Step` of the two vectors, taken as one.
  template <int First, int Step, class Vector>
  static KILN_INLINE Vector pick(const Vector& a, const Vector& b) {
    constexpr auto at = [](int k) { return First + k * Step; };
    if constexpr (kLanes == 2) {
      return __builtin_shufflevector(a, b, at(0), at(1));
    } else if constexpr (kLanes == 4) {
      return __builtin_shufflevector(a, b, at(0), at(1), at(2), at(3));
    } else {
      return __builtin_shufflevector(a, b, at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7));
    }
  }

  // Each lane of vector `p` gets the one that lies `Distance` before it. The group's first lanes get the last of
  // `fill`.
  template <int Distance>
  static KILN_INLINE Items shifted(const Items& fill, const Group& group, int p) {
    return pick<kLanes - Distance, 1>(p == 0 ? fill : group[0], group[p]);
  }

  // All lanes get the last one.
  template <class Vector>
  static KILN_INLINE Vector last(const Vector& lanes) {
    return pick<kLanes - 1, 0>(lanes, lanes);
  }

  // Each lane of vector `p` has only its own bit of one `byte`.
  static KILN_INLINE Words lane_bits(int byte, int p) {
    Words bits;
    for (int k = 0; k < kLanes; ++k) bits[k] = Bits{1} << (8 * byte + p * kLanes + k);
    return bits;
  }

  // op(earlier, folds) in each lane where `idle` is 0, and `folds` in the others.
  KILN_INLINE Items add(const Items& earlier, const Items& folds, const Words& idle) const {
    Items results;
    if constexpr (host::kAdds<arg::op>) {
      results = earlier + folds;
    } else {
      for (int k = 0; k < kLanes; ++k) results[k] = op(T(earlier[k]), T(folds[k]));
    }
    return idle == 0 ? results : folds;
  }

  template <int Step>
  KILN_INLINE void step(Group& folds, const Words& idle) const {
    for_parts([&](int p) KILN_INLINE_LAMBDA {
      folds[p] = add(shifted<1 << Step>(folds[0], folds, p), folds[p], idle & lane_bits(Step, p));
    });
  }

  // Each lane of `carry` holds the inclusive result just before the group, and then the group's last.
  KILN_INLINE void scan_group(Group& items, Bits heads, Items& carry) const {
    const Words idle = Words{} + Bits{kIdleLanes.words[heads]};
    Items initial;
    for (int k = 0; k < kLanes; ++k) initial[k] = init ? *init : T{};
    if (init) for_parts([&](int p) KILN_INLINE_LAMBDA { items[p] = add(initial, items[p], ~heads & lane_bits(0, p)); });
    step<0>(items, idle);
    step<1>(items, idle);
    if constexpr (kGroupLanes > 4) step<2>(items, idle);

    // The next carry is not taken from the results, so that it waits for no shuffle.
    const Items before = carry;
    carry = add(before, last(items[kParts - 1]), idle & last(lane_bits(3, kParts - 1)));
    for_parts([&](int p) KILN_INLINE_LAMBDA { items[p] = add(before, items[p], idle & lane_bits(3, p)); });
    if (!exclusive) return;
    for_parts([&](int p) KILN_INLINE_LAMBDA {
      items[p] = (heads & lane_bits(0, p)) == 0 ? shifted<1>(before, items, p) : initial;
    });
  }
};

}  // namespace segment_scan
