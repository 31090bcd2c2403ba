// expand on the host target, in two passes.
//
// The first adds up the counts in groups of items. The second shares out the steps, where each item is one step and
// each of its copies another. So neither a huge count nor a long stretch of zeros leaves one thread with all the work.
#include "kiln/device/host_map.hpp"
#include "kiln/jit/host_array.hpp"

namespace kiln::host {

// Where a step falls.
struct Position {
  Count item;
  Count rank;   // of the item's next copy
  Count place;  // of that copy in the output
};

class CountIndex {
 public:
  CountIndex(const arg::counts& counts, Count n, Count capacity)
      : counts_(counts), n_(n), groups_(divide_up(n, kGroup)), before_(groups_ + 1) {
    Count* const before = before_.data();
    constexpr Count kGroupBytes = kGroup * kItemBytes<arg::counts>;
    for_chunks(Chunks::of(groups_, kGroupBytes, kSmallInput / kGroup), groups_ * kGroupBytes, [=](const Range& range) {
      for (Count g = range.first; g < range.end; ++g) {
        before[g + 1] = sum(counts, g * kGroup, smaller((g + 1) * kGroup, n));
      }
    });
    before[0] = 0;
    for (Count g = 0; g < groups_; ++g) {
      before[g + 1] += before[g];
      KILN_CHECK(before[g + 1] <= capacity, "the output is too short for the sum of the counts");
    }
  }

  Count total() const { return before_.data()[groups_]; }
  Count steps() const { return n_ + total(); }

  // A binary search finds the step's group, and a walk through that finds its item.
  Position locate(Count step) const {
    if (step == steps()) return {n_, 0, total()};
    const Count* const before = before_.data();
    Count group = 0;
    for (Count range = groups_; range > 1; range -= range / 2) {
      const Count middle = group + range / 2;
      if (before[middle] + middle * kGroup <= step) group = middle;
    }
    Count item = group * kGroup;
    Count place = before[group];
    for (; item < n_ - 1; ++item) {
      const Count count = counts_[item];
      if (step <= item + place + count) break;
      place += count;
    }
    return {item, step - item - place, smaller(step - item, total())};
  }

 private:
  static constexpr Count kGroup = 128;

  // If the sum could wrap around, it returns a number that exceeds every capacity.
  static KILN_INLINE Count sum(const arg::counts& counts, Count first, Count end) {
    constexpr unsigned long long kTooLarge = 1ULL << 49;
    unsigned long long sum = 0;
    arg::counts::Item all_bits = 0;
    for (Count i = first; i < end; ++i) {
      const arg::counts::Item count = counts[i];
      sum += count;
      all_bits |= count;
    }
    KILN_CHECK(all_bits >= 0, "a count is negative");
    return static_cast<unsigned long long>(all_bits) < kTooLarge ? sum : kTooLarge;
  }

  arg::counts counts_;
  Count n_;
  Count groups_;
  HostArray<Count> before_;  // the copies before each group, and then the total
};

// Writes the copies from `at` up to the place `end`.
//
// A loop over each item's copies would mispredict its exit for nearly every item with a small count. So those items go
// to a buffer in whole steps of kStep copies, and the next item overwrites the excess. The operator then runs over the
// buffer, and so sees only the real copies.
KILN_INLINE void write_copies(const arg::in& in, const arg::counts& counts, const arg::out& out, const arg::op& op,
                              Count n, Position at, Count end, bool stream) {
  using Item = arg::in::Item;
  constexpr bool kBuffers = kThreadSafe && sizeof(Item) <= 16;
  constexpr Count kStep = sizeof(Item) <= 4 ? 16 : 8;
  constexpr Count kFew = 8 * kStep;  // the largest count that goes through the buffer
  constexpr Count kBuffered = 512;
  constexpr Count kWorthStreaming = 4096;
  Item items[kBuffers ? kBuffered + kFew : 1];
  unsigned char ranks[kBuffered + kFew];
  Count buffered = 0;  // the copies just before at.place
  const auto flush = [&] {
    const Count first = at.place - buffered;
    each_of(0, buffered, [&](Count k) { out.store(first + k, op(items[k], Count{ranks[k]})); });
    buffered = 0;
  };

  for (; at.place < end && at.item < n; ++at.item, at.rank = 0) {
    Count count = larger(Count(counts[at.item]) - at.rank, 0);
    if (count > end - at.place) [[unlikely]] {
      count = end - at.place;
      asm("");  // This keeps it a branch, so that the next item need not wait for the comparison.
    }
    // Reading an array's item for a count of 0 does no harm, and saves a branch. An iterator might report a fault.
    if (!(kBuffers && in.contiguous()) && count == 0) continue;
    const Item item = in[at.item];
    if (kBuffers && count <= kFew && at.rank == 0) {
      Count done = 0;
      do {
        for (int k = 0; k < kStep; ++k) items[buffered + done + k] = item;
        for (int k = 0; k < kStep; ++k) ranks[buffered + done + k] = done + k;
      } while ((done += kStep) < count);
      buffered += count;
      at.place += count;
      if (buffered >= kBuffered) flush();
    } else {
      flush();
      const Count first = at.place - at.rank;
      fill(out, at.place, at.place + count, stream && count >= kWorthStreaming,
           [&](Count i) { return op(item, i - first); });
      at.place += count;
    }
  }
  flush();
}

}  // namespace kiln::host

void run(kiln::arg::in in, kiln::arg::counts counts, kiln::arg::out out, kiln::arg::count_out count_out, kiln::Count n,
         kiln::Count capacity, kiln::arg::op op) {
  using namespace kiln::host;
  const CountIndex index(counts, n, capacity);
  constexpr kiln::Count kStepBytes = kItemBytes<kiln::arg::out>;
  const bool stream = should_stream(out, index.total());
  for_chunks(Chunks::of(index.steps(), kStepBytes), index.steps() * kStepBytes, [=, &index](const Range& range) {
    write_copies(in, counts, out, op, n, index.locate(range.first), index.locate(range.end).place, stream);
  });
  count_out.store(0, index.total());
}
