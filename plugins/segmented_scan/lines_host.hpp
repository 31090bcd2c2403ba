// Scans segments of neighbouring items on the host target. Threads share out the segments, and then all of them take
// the rest of each very long one together. Where that rest starts depends on the counts alone, so the bits do not
// depend on the number of threads.
#pragma once

#include "initial_value.hpp"
#include "kiln/device/host_scan.hpp"
#include "stretch_host.hpp"

namespace segment_scan {

using namespace kiln;

// A segment's items in the order of the scan, with the interface of an input and an output.
template <class Items>
struct InScanOrder {
  using Item = typename Items::Item;
  static constexpr bool present = true;

  KILN_INLINE Count index(Count position) const { return reverse ? head - position : head + position; }
  KILN_INLINE Item operator[](Count position) const { return items[index(position)]; }
  KILN_INLINE void store(Count position, const Item& item) const { items.store(index(position), item); }
  KILN_INLINE bool contiguous() const { return !reverse && items.contiguous(); }
  KILN_INLINE Item* address(Count position) const { return items.address(index(position)); }

  Items items;
  Count head;  // the index of position 0
  arg::reverse reverse;
};

// A segment with at least one item, and at most `limit`. A run of keys shows where it ends only as it is scanned.
struct Segment {
  Count number;
  Count head;  // the index of position 0
  Count limit;
};

// Positions [first, end) of a segment are still to be scanned, and `before` is the fold of all that precedes them.
template <class T>
struct Rest {
  Count head;
  Count first;
  Count end;
  T before;
};

// The `Continues` of segments that reach their limits.
struct ToTheLimit {
  KILN_INLINE bool operator()(Count) const { return true; }
};

// `Inits` is the parameter with an initial value for each segment, or NoInits. `Continues` says whether the item at an
// index lies in the same segment as the one before it in the order of the scan.
template <class In, class Out, class Inits, class Continues = ToTheLimit>
struct LineScan {
  using T = typename In::Item;

  // Calls `find(first, end, scan)` on chunks that together make [0, `count`). That must call `scan(segment)`, which
  // returns the length, once for each Segment that it does not scan in a stretch. The segments lie among `n` items.
  template <class Find>
  void run(Count count, Count n, const Find& find) const {
    // One thread takes up to this many items of a segment. More would leave the others waiting for it.
    const Count longest = host::smaller(host::larger(n / 8, kPiece), 32 * kPiece);
    // Only segments that overlap can be more than this, and their results are unspecified.
    const Count most_listed = n / longest;
    const HostArray<Rest<T>> list(most_listed);
    Count listed = 0;

    const Count bytes_for_each = host::divide_up(n, host::larger(count, 1)) * sizeof(T);
    // Short chunks let threads share a slow operator. One that allows stretches is fast, and gains from long ones.
    constexpr Count kLeastStretchBytes = 32 << 10;
    const Count least = kScansStretches<T> ? host::divide_up(kLeastStretchBytes, host::larger(bytes_for_each, 1)) : 32;
    const host::Chunks chunks = host::Chunks::of(count, bytes_for_each, least);
    host::for_chunks(chunks, 2 * n * sizeof(T), [=, *this, &list, &listed](const host::Range& range) {
      const auto scan = [&](Segment segment) {
        const Rest<T> rest = scan_alone(segment, longest);
        if (rest.first == rest.end) return rest.end;
        if constexpr (host::kThreadSafe) {
          const Count place = __atomic_fetch_add(&listed, 1, __ATOMIC_RELAXED);
          if (place < most_listed) list.data()[place] = rest;
        } else {
          scan_together(*this, rest);
        }
        return rest.end;
      };
      // Stretches end where chunks do, since a range's end depends on the threads.
      for (Count first = range.first; first < range.end; first += chunks.size) {
        find(first, host::smaller(first + chunks.size, range.end), scan);
      }
    });
    for (Count i = 0; i < host::smaller(listed, most_listed); ++i) scan_together(*this, list.data()[i]);
  }

  // Scans the segment up to position `longest` at most, on this thread.
  KILN_INLINE Rest<T> scan_alone(Segment segment, Count longest) const {
    if constexpr (host::kHasViews<In, Out>) {
      const Count lowest = reverse ? segment.head + 1 - segment.limit : segment.head;
      if (segment.limit >= host::kShortestLine && host::line_end(lowest, in, out) >= lowest + segment.limit) {
        const auto scan_lines = [&]<class From, class To>(const From& from, const To& to) KILN_INLINE_LAMBDA {
          const LineScan<From, To, Inits, Continues> lines{from, to, op, init, inits, exclusive, reverse, continues};
          return lines.scan_alone(segment, longest);
        };
        return host::with_lines(lowest, scan_lines, in, out);
      }
    }
    const Rest<T> rest = scan_first_items(segment);
    return rest.end < kFirstItems ? rest : scan_on(*this, segment, rest, longest);
  }

  // Scans the stretch of `count` items from index `head` on.
  KILN_INLINE void scan_stretch(const unsigned char* heads, Count head, Count count) const {
    if constexpr (kScansStretches<T>) {
      StretchScan<T>{op, init, exclusive}.run(in_order(in, head), in_order(out, head), heads, count);
    }
  }

  In in;
  Out out;
  arg::op op;
  arg::init init;
  Inits inits;
  arg::exclusive exclusive;
  arg::reverse reverse;
  Continues continues{};

 private:
  // One running total takes this many items. So a short segment is a single loop, with one mispredicted branch.
  static constexpr Count kFirstItems = 128;
  // host::EarlierChains is accurate for up to this many items.
  static constexpr Count kPiece = 32 << 10;

  template <class Items>
  KILN_INLINE InScanOrder<Items> in_order(const Items& items, Count head) const {
    return {items, head, reverse};
  }

  // Whether the segment, which has the position before `i`, has that one too, and it comes before `stop`.
  KILN_INLINE bool has(Segment segment, Count i, Count stop) const {
    return i < stop && continues(in_order(in, segment.head).index(i));
  }

  // Scans from position `i` to the segment's end or to `stop`, and moves `i` there. It stores `result(fold)` for each
  // fold that goes on from `running`, and returns the last fold.
  template <class Result>
  KILN_INLINE T scan_chain(Segment segment, Count& i, Count stop, T running, Result result) const {
    for (; has(segment, i, stop); ++i) {
      const T next = op(running, in_order(in, segment.head)[i]);
      in_order(out, segment.head).store(i, result(exclusive ? running : next));
      running = next;
    }
    return running;
  }
  static constexpr auto kAsItIs = [](const T& fold) { return fold; };

  KILN_INLINE Rest<T> scan_first_items(Segment segment) const {
    T first = in[segment.head];
    if (Inits::present || init) {
      const T start = initial_value(init, inits, segment.number);
      first = op(start, first);
      out.store(segment.head, exclusive ? start : first);
    } else {
      out.store(segment.head, first);
    }
    Count i = 1;
    const T total = scan_chain(segment, i, host::smaller(segment.limit, kFirstItems), first, kAsItIs);
    return {segment.head, i, i, total};
  }

  // Scans from position `i` to `stop`, which is at most kPiece on, and returns the fold up to there. Each chain of
  // floats has a total of its own, so that they stay accurate.
  KILN_INLINE T scan_piece(Segment segment, Count& i, Count stop, const T& before) const {
    if constexpr (kExact<T, arg::op>) return scan_chain(segment, i, stop, before, kAsItIs);
    host::EarlierChains<T> earlier;
    T prefix = before;
    for (; has(segment, i, stop); prefix = op(before, earlier.total())) {
      const Count chain_end = host::smaller(stop, i + kLongestChain<T>);
      const T first = in_order(in, segment.head)[i];
      in_order(out, segment.head).store(i++, exclusive ? prefix : op(prefix, first));
      const auto after_prefix = [&](const T& fold) KILN_INLINE_LAMBDA { return op(prefix, fold); };
      earlier.add(scan_chain(segment, i, chain_end, first, after_prefix), op);
    }
    return prefix;
  }

  // The next two are out of line, and take copies. If they took addresses, the compiler would have to assume that each
  // store in the loops above changes the arguments.

  // Goes on up to position `longest`, and then only finds the segment's end.
  __attribute__((noinline, flatten)) static Rest<T> scan_on(LineScan self, Segment segment, Rest<T> rest,
                                                            Count longest) {
    const bool known_to_be_long = __is_same(Continues, ToTheLimit) && segment.limit > longest;
    const Count stop = known_to_be_long ? 0 : host::smaller(segment.limit, longest);
    Count i = rest.first;
    T before = rest.before;
    while (self.has(segment, i, stop)) before = self.scan_piece(segment, i, host::smaller(stop, i + kPiece), before);
    Count end = i;
    while (self.has(segment, end, segment.limit)) ++end;
    return {segment.head, i, end, before};
  }

  __attribute__((noinline)) static void scan_together(LineScan self, Rest<T> rest) {
    host::scan(self.in_order(self.in, rest.head), self.in_order(self.out, rest.head), rest.first, rest.end - rest.first,
               rest.before, self.exclusive, self.op);
  }
};

}  // namespace segment_scan
