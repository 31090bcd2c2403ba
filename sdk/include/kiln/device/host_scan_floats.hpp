// The scan of host_scan.hpp for items that hold floats, where one running total would lose accuracy. A chunk is cut
// into chains of 32 items, each with a running total of its own, and a result is
//
//   op(op(all before the chunk, the chunk's earlier chains), the chain up to the item)
//
// For items of up to 8 bytes, step 1 keeps the last of those three in a buffer, and step 3 is a loop that vectorises.
// Larger items cost more to buffer than to fold again.
#pragma once

#include "kiln/device/host_fold.hpp"
#include "kiln/device/host_map.hpp"

namespace kiln::host {

// The fold of a chunk's chains so far. It groups them by 32 in turn, so that no running total takes many values.
template <class T>
class EarlierChains {
 public:
  template <class Op>
  KILN_INLINE void add(const T& chain, const Op& op) {
    constexpr int kGroup = 32;
    if (count_ % kGroup == 0) groups_ = total_;
    in_group_ = count_ % kGroup == 0 ? chain : op(in_group_, chain);
    total_ = count_ < kGroup ? in_group_ : op(groups_, in_group_);
    ++count_;
  }
  KILN_INLINE bool empty() const { return count_ == 0; }
  KILN_INLINE const T& total() const { return total_; }

 private:
  int count_ = 0;
  T groups_{};
  T in_group_{};
  T total_{};
};

template <class In, class Out, class Op, class Flag>
struct FloatScan {
  using T = typename In::Item;
  static constexpr Count kChain = kLongestChain<T>;
  static constexpr bool kLargeItems = sizeof(T) > 8;

  KILN_INLINE Count shift() const { return exclusive ? 1 : 0; }

  // Scans the chunk [first, end) straight to the output, and returns its total. It prefetches the input `ahead` bytes
  // on, which keeps reads and writes in flight together.
  KILN_INLINE T scan_directly(Count first, Count end, const T& before, Count ahead) const {
    EarlierChains<T> earlier;
    for (Count i = first; i < end;) {
      const T prefix = earlier.empty() ? before : op(before, earlier.total());
      const Count chain_end = smaller(end, i + kChain);
      if constexpr (!kLargeItems) prefetch_ahead<Into::l2>(in, i, kChain, ahead);
      T running = in[i];
      out.store(i, exclusive ? prefix : op(prefix, running));
#pragma GCC unroll 4
      for (++i; i < chain_end; ++i) {
        // A whole chain of large items has so many cache lines that their prefetches would stall the loop.
        if constexpr (kLargeItems) {
          prefetch_ahead<Into::l2>(in, i, 1, ahead);
          prefetch_ahead(out, i, 1);
        }
        const T next = op(running, in[i]);
        out.store(i, op(prefix, exclusive ? running : next));
        running = next;
      }
      earlier.add(running, op);
    }
    return earlier.total();
  }

  // Step 1, with a buffer. `through[k]` gets the fold of chains 0 to k. In an exclusive scan each result lies one place
  // on, and the first place of a chain is left for step 3.
  KILN_INLINE T scan_chains(Count first, Count count, T* results, T* through) const {
    EarlierChains<T> earlier;
    for (Count i = 0; i < count;) {
      const Count chain_end = smaller(count, i + kChain);
      prefetch_ahead(in, first + i, kChain);
      T running = results[i + shift()] = in[first + i];
#pragma GCC unroll 4
      for (++i; i < chain_end; ++i) results[i + shift()] = running = op(running, in[first + i]);
      earlier.add(running, op);
      *through++ = earlier.total();
    }
    return earlier.total();
  }

  // Step 1, with no buffer. It folds two chains side by side, since each step of one waits for the step before.
  KILN_INLINE T fold_chains(Count first, Count end) const {
    EarlierChains<T> earlier;
    Count i = first;
    for (; i + 2 * kChain <= end; i += 2 * kChain) {
      T left = in[i];
      T right = in[i + kChain];
#pragma GCC unroll 1
      for (Count k = i + 1; k < i + kChain; ++k) {
        prefetch_ahead(in, i + 2 * (k - i), 2);
        left = op(left, in[k]);
        right = op(right, in[k + kChain]);
      }
      earlier.add(left, op);
      earlier.add(right, op);
    }
    for (; i < end; i += kChain) earlier.add(continue_chain(in[i], in, i + 1, smaller(end, i + kChain), op), op);
    return earlier.total();
  }

  // Step 3, from the buffer.
  KILN_INLINE void finish_chains(Count first, Count count, T* results, const T* through, const T& before) const {
    const bool direct = out.contiguous() && !stream;
    T* const to = direct ? out.address(first) : results;
    for (Count i = 0; i < count; i += kChain) {
      const T prefix = i == 0 ? before : op(before, *through++);
      if (exclusive) to[i] = prefix;
      each_of(i + shift(), smaller(count, i + kChain), [&](Count k) { to[k] = op(prefix, results[k]); });
    }
    if (!direct) fill(out, first, first + count, stream, [&](Count i) { return results[i - first]; });
  }

  void run(Count first, Count count, const T& start) const {
    // EarlierChains is accurate for up to 32 groups, which is as many items as a chunk of floats has.
    const Chunks chunks = Chunks::of(count, larger(sizeof(T), 4));
    Carry<TreeTotal<T, Op>> before;
    before.value.add(start, op);

    for_chunks<Order::in_turn>(chunks, 2 * count * sizeof(T), [=, *this, &before](const Range& range) {
      TreeTotal<T, Op>& totals = before.value;
      const Count begin = first + range.first;
      const Count end = first + range.end;
      if (range.alone) {
        for (Count i = begin; i < end; i += chunks.size) {
          totals.add(scan_directly(i, smaller(end, i + chunks.size), totals.total(op), kPrefetchBytes), op);
        }
        return before.pass_to(range.end_chunk);
      }
      const auto take_turn = [&](const T& total) {
        before.await(range, range.first_chunk);
        const T prefix = totals.total(op);
        totals.add(total, op);
        before.pass_to(range.end_chunk);
        return prefix;
      };
      if constexpr (kLargeItems) {
        scan_directly(begin, end, take_turn(fold_chains(begin, end)), range.distance_to_next() * sizeof(T));
      } else {
        void* buffer = range.buffer;
        T* const results = carve<T>(buffer, end - begin + 1).items;
        T* const through = static_cast<T*>(buffer);
        finish_chains(begin, end - begin, results, through,
                      take_turn(scan_chains(begin, end - begin, results, through)));
      }
    });
  }

  In in;
  Out out;
  Op op;
  Flag exclusive;
  bool stream;
};

}  // namespace kiln::host
