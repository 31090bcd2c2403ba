// The scan of host_scan.hpp for operators that never round, such as those on integers. Its results are those of one
// running total over all the items.
//
// The chunks' totals give a chunk that same prefix only if the operator is exactly associative. A user's need not be: a
// product in fixed point rounds, and a checked sum may overflow in one grouping alone. So for an operator that Kiln
// does not know, the prefix from step 2 is a guess. A thread scans from it into a buffer, and in a second turn compares
// it with the last result of the chunk before. If they differ, it scans again from the right one.
#pragma once

#include "kiln/device/host_fold.hpp"
#include "kiln/device/host_map.hpp"
#include "kiln/jit/builtins.hpp"
#include "kiln/jit/fault.hpp"

namespace kiln::host {

template <class In, class Out, class Op, class Flag>
struct IntegerScan {
  using T = typename In::Item;

  // Scans the items [first, end) to `to`, from `place` on. Returns the running total after them. It
  // prefetches the input `ahead` bytes on, which keeps reads and writes in flight together.
  template <class To>
  KILN_INLINE T scan_range(Count first, Count end, T running, const To& to, Count place, Count ahead) const {
    const auto step = [&](Count i) {
      const T next = op(running, in[i]);
      to.store(place + (i - first), exclusive ? running : next);
      running = next;
    };
    // A loop that the compiler unrolls by itself still counts each step.
    Count i = first;
    for (; i + 8 <= end; i += 8) {
      prefetch_ahead<Into::l2>(in, i, 8, ahead);
      prefetch_ahead(to, place + (i - first), 8);
#pragma GCC unroll 8
      for (int k = 0; k < 8; ++k) step(i + k);
    }
#pragma GCC unroll 1
    for (; i < end; ++i) step(i);
    return running;
  }

  // The two are not inlined, so that each loop is compiled once, and on its own.
  __attribute__((noinline, flatten)) T scan_to_output(Count first, Count end, const T& before, Count ahead) const {
    const IntegerScan self = *this;
    return self.scan_range(first, end, before, self.out, first, ahead);
  }
  __attribute__((noinline, flatten)) T scan_to_buffer(Count first, Count end, const T& before, T* buffer,
                                                      Count ahead) const {
    const IntegerScan self = *this;
    return self.scan_range(first, end, before, Span<T>{buffer}, 0, ahead);
  }

  struct Totals {
    T before;   // of all before a chunk
    T through;  // of that and the chunk
  };

  // Steps 1 and 2.
  KILN_INLINE Totals take_turn(Count first, Count end, const Range& range, Carry<T>& before) const {
    T total{};
    unless_it_faults([&] { total = fold_tree(in, first, end - first, op); });
    before.await(range, range.first_chunk);
    Totals totals{before.value, before.value};
    unless_it_faults([&] { before.value = totals.through = op(totals.before, total); });
    before.pass_to(range.end_chunk);
    return totals;
  }

  // A fault on the way to a guess only spoils the guess. One that is real comes again with the right prefix.
  template <class Step>
  static KILN_INLINE bool unless_it_faults(const Step& step) try {
    step();
    return true;
  } catch (const jit::Fault&) {
    if (kAssociates<Op>) throw;
    return false;
  }

  void run(Count first, Count count, const T& start) const {
    Carry<T> before;
    Carry<T> checked;
    before.value = checked.value = start;
    const bool stream = should_stream(out, count) && !in_place(out, in);

    for_chunks<Order::in_turn>(Chunks::of(count, sizeof(T)), 2 * count * sizeof(T), [&](const Range& range) {
      const Count begin = first + range.first;
      const Count end = first + range.end;
      if (range.alone) {
        before.value = checked.value = scan_to_output(begin, end, before.value, kPrefetchBytes);
        before.pass_to(range.end_chunk);
        return checked.pass_to(range.end_chunk);
      }
      const Count ahead = range.distance_to_next() * sizeof(T);
      const Totals totals = take_turn(begin, end, range, before);
      const T& prefix = totals.before;
      if constexpr (kAssociates<Op>) {
        // Most chunks leave a running minimum or maximum as it is. Of equal floats, those keep the first.
        if constexpr (jit::one_of<T, float, double>) {
          if (prefix == totals.through) return fill(Out(out), begin, end, stream, [=](Count) { return totals.before; });
        }
        scan_to_output(begin, end, prefix, ahead);
      } else {
        // A plain output can serve as the buffer, unless it is the input, which a second scan would need.
        const bool direct = out.contiguous() && in.contiguous() && !in_place(out, in);
        T* const results = direct ? out.address(begin) : static_cast<T*>(range.buffer);
        T last{};
        const bool scanned = unless_it_faults([&] { last = scan_to_buffer(begin, end, prefix, results, ahead); });
        checked.await(range, range.first_chunk);
        const bool right = scanned && jit::builtin::equal_to(prefix, checked.value);
        checked.value = right ? last : scan_to_buffer(begin, end, checked.value, results, ahead);
        checked.pass_to(range.end_chunk);
        if (!direct) fill(Out(out), begin, end, /*stream=*/false, [=](Count i) { return results[i - begin]; });
      }
    });
  }

  In in;
  Out out;
  Op op;
  Flag exclusive;
};

}  // namespace kiln::host
