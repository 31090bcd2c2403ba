// Scans a *stretch* of whole segments that lie end to end, on one host thread, with no branch at their ends. A loop
// over each segment would end in a mispredicted branch, which costs as much as a dozen items.
//
// Each vector of items gets a Hillis-Steele scan. A step adds to each lane the one at twice the distance of the step
// before, unless the lane's fold has already reached its segment's head:
//
//   items         a  b   c    | d  e   f    g
//   distance 1    a  ab  bc   | d  de  ef   fg
//   distance 2    a  ab  abc  | d  de  def  defg
//
// Lanes that have reached no head by then take the carry from the vectors before. A vector has 32 bytes at every
// instruction level, so all levels give the same bits.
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
template <class T>
struct Heads {
  // The most items in a stretch. A carry of floats then takes at most 128 additions.
  static constexpr Count kMost = 1024;
  // It is as wide as an item, so that a vector of them can choose between two vectors of items.
  using Flag = If<sizeof(T) == 4, int, long long>;
  static constexpr Flag kHead = -1;

  // Each is kHead or 0. A vector may reach into the spare ones at the end.
  alignas(64) Flag flags[kMost + 16];
};

template <class T>
class StretchScan {
 public:
  // Scans the first `count` items. The first of them is a head.
  template <class In, class Out>
  KILN_INLINE void run(const In& in, const Out& out, const typename Heads<T>::Flag* heads, Count count) const {
    Items carry{};
    const auto take = [&](Count first, int lanes) {
      Items items{};
      Mask flags;
      __builtin_memcpy(&flags, heads + first, sizeof flags);
      if (lanes == kLanes && in.contiguous()) {
        __builtin_memcpy(&items, in.address(first), sizeof items);
      } else {
        for (int k = 0; k < lanes; ++k) items[k] = in[first + k];
      }
      scan_vector(items, flags, carry);
      if (lanes == kLanes && out.contiguous()) {
        __builtin_memcpy(out.address(first), &items, sizeof items);
      } else {
        for (int k = 0; k < lanes; ++k) out.store(first + k, items[k]);
      }
    };
    Count i = 0;
    for (; i + kLanes <= count; i += kLanes) {
      host::prefetch_ahead(in, i, 1);
      host::prefetch_ahead(out, i, 1);
      take(i, kLanes);
    }
    if (i < count) take(i, count - i);
  }

  arg::op op;
  arg::init init;
  arg::exclusive exclusive;

 private:
  static constexpr int kLanes = 32 / sizeof(T);
  typedef T Items __attribute__((vector_size(32)));
  typedef typename Heads<T>::Flag Mask __attribute__((vector_size(32)));

  // Each lane gets the one that lies `Distance` before it, and the first lanes get the last of `fill`.
  template <int Distance, class Vector>
  static KILN_INLINE Vector shifted(const Vector& fill, const Vector& lanes) {
    constexpr int k = kLanes - Distance;
    if constexpr (kLanes == 4) {
      return __builtin_shufflevector(fill, lanes, k, k + 1, k + 2, k + 3);
    } else {
      return __builtin_shufflevector(fill, lanes, k, k + 1, k + 2, k + 3, k + 4, k + 5, k + 6, k + 7);
    }
  }

  // All lanes get the last one.
  template <class Vector>
  static KILN_INLINE Vector last(const Vector& lanes) {
    if constexpr (kLanes == 4) {
      return __builtin_shufflevector(lanes, lanes, 3, 3, 3, 3);
    } else {
      return __builtin_shufflevector(lanes, lanes, 7, 7, 7, 7, 7, 7, 7, 7);
    }
  }

  // op(earlier, folds) in each lane, but where `done` is set.
  KILN_INLINE Items add(const Items& earlier, const Items& folds, const Mask& done) const {
    Items results;
    if constexpr (host::kAdds<arg::op>) {
      results = earlier + folds;
    } else {
      for (int k = 0; k < kLanes; ++k) results[k] = op(T(earlier[k]), T(folds[k]));
    }
    return done < 0 ? folds : results;
  }

  template <int Distance>
  KILN_INLINE void step(Items& folds, Mask& done) const {
    const Mask first_lanes = shifted<Distance>(~Mask{}, Mask{});
    folds = add(shifted<Distance>(folds, folds), folds, done | first_lanes);
    done |= shifted<Distance>(Mask{}, done);
  }

  // Each lane of `carry` holds the inclusive result just before the vector, and then the vector's last.
  KILN_INLINE void scan_vector(Items& items, const Mask& heads, Items& carry) const {
    Items initial;
    for (int k = 0; k < kLanes; ++k) initial[k] = init ? *init : T{};
    Items folds = init ? add(initial, items, ~heads) : items;
    Mask done = heads;
    step<1>(folds, done);
    step<2>(folds, done);
    if constexpr (kLanes > 4) step<4>(folds, done);
    items = add(carry, folds, done);
    if (exclusive) items = heads < 0 ? initial : shifted<1>(carry, items);
    // The next vector then waits for no shuffle.
    carry = add(carry, last(folds), last(done));
  }
};

}  // namespace segment_scan
