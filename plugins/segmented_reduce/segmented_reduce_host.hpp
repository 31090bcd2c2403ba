// segmented_reduce on the host target. The threads take chunks of segments. They skip the long ones, each of which is
// then folded by all of them together.
#include "bounds.hpp"
#include "columns_host.hpp"
#include "kiln/device/host_map.hpp"
#include "kiln/device/host_reduce.hpp"
#include "kiln/device/host_short_folds.hpp"

namespace segmented {

struct HostSegments {
  KILN_INLINE Range operator[](Count s) const {
    if constexpr (!kiln::arg::begin::present) return {s * length, (s + 1) * length};
    return offsets(begin, end, s);
  }
  template <class Begin, class End>
  static KILN_INLINE Range offsets(const Begin& begin, const End& end, Count s) {
    if constexpr (Begin::present) return {begin[s], end[s]};
    return {};
  }

  // The usual length of a segment, from a sample. It only decides how the work is shared.
  Count typical_length(Count segments) const {
    constexpr Count kSamples = 8;
    if (!kiln::arg::begin::present) return length;
    if (!kiln::host::kThreadSafe) return 0;
    Count sum = 0;
    for (Count k = 0; k < kSamples; ++k) sum += kiln::host::smaller((*this)[segments * k / kSamples].length(), 1 << 24);
    return sum / kSamples;
  }

  kiln::arg::begin begin;
  kiln::arg::end end;
  Count length;
};

// Folds the kShortRanges segments from `first` on side by side. It passes each one that is long, or has odd offsets, to
// `fold_other`.
template <class In, class Out, class Op, class Init, class FoldOther>
KILN_INLINE void fold_group(const In& in, const Out& out, const HostSegments& ranges, Count first, const Op& op,
                            const Init& init, const FoldOther& fold_other) {
  using namespace kiln::host;
  using Item = typename In::Item;
  if constexpr (kFoldsSideBySide<Item, Op>) {
    constexpr int kOther = -1;
    alignas(32) Count firsts[kShortRanges];
    alignas(32) int lengths[kShortRanges];
    alignas(32) Count ends[kShortRanges];
    // Each of these is negative if a segment is of its kind. Vectors find that faster than they compare.
    Count odd = 0;
    Count over_eight = 0;
#pragma GCC unroll 1
    for (int j = 0; j < kShortRanges; ++j) {
      const Range segment = ranges[first + j];
      const Count length = segment.end - segment.begin;
      firsts[j] = segment.begin;
      ends[j] = segment.end;
      lengths[j] = length;
      odd |= segment.begin | segment.end | length | (kLongestShortRange - length);
      if (in.bounded()) odd |= in.size() - segment.end;
      over_eight |= 8 - length;
    }
    for (int j = 0; odd < 0 && j < kShortRanges; ++j) {
      const bool fits = firsts[j] >= 0 && ends[j] >= firsts[j] && ends[j] - firsts[j] <= kLongestShortRange;
      if (!fits || !in_bounds({firsts[j], ends[j]}, in)) lengths[j] = kOther;
    }
    alignas(32) Item totals[kShortRanges];
    fold_side_by_side<Item>(in.address(0), firsts, lengths, over_eight < 0, op, totals);
    if (init) {
      const Item start = *init;
      alignas(32) Item results[kShortRanges];
#pragma GCC unroll 1
      for (int j = 0; j < kShortRanges; ++j) {
        results[j] = op(start, totals[j]);
        totals[j] = start;
      }
      take_if_longer(lengths, 0, results, totals);
      if (odd >= 0) {
        const Out to = out;  // The compiler can see that no store changes this copy.
        return each_of(0, kShortRanges, [&](Count j) { to.store(first + j, totals[j]); });
      }
    }
    for (int j = 0; j < kShortRanges; ++j) {
      if (lengths[j] == kOther) {
        fold_other(first + j);
      } else if (init || lengths[j] > 0) {
        out.store(first + j, totals[j]);
      }
    }
  }
}

}  // namespace segmented

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count segments, kiln::arg::begin begin, kiln::arg::end end,
         kiln::arg::op op, kiln::arg::init init, kiln::Count length, kiln::Count stride, kiln::Count /*longest*/) {
  using namespace kiln::host;
  using kiln::Count;
  using Item = kiln::arg::in::Item;
  const auto finish = [=](Count s, const Item& total) { out.store(s, init ? op(*init, total) : total); };
  if constexpr (kiln::constant::columns) segmented::check_stride(segments, stride);
  // The rows of a transposed matrix are the columns of the one in memory, and the other way round.
  constexpr bool kMayTranspose = kThreadSafe && kHasViews<kiln::arg::in> && !begin.present;
  if (kMayTranspose && segments > 0) {
    const Count rows = transposed_rows(in, stride > 1 ? stride : length);
    if (rows > 0 && (stride > 1 ? rows == length : segments % rows == 0)) {
      transpose(in);
      stride = stride > 1 ? 1 : rows;
    }
  }
  if constexpr (kiln::constant::columns || kMayTranspose) {
    if (stride > 1 && length > 0) return segmented::reduce_columns(in, segments / stride, length, stride, op, finish);
  }
  if (segments == 0) return;

  const segmented::HostSegments ranges{begin, end, length};
  const Count weight = ranges.typical_length(segments) + 1;
  const Count items = smaller(segments, 1 << 30) * smaller(weight, 1 << 20);  // The limits keep it from overflowing.
  // Segments whose lengths may vary, and are mostly short, go in groups. No group reaches across a chunk's edge.
  const bool in_groups = kFoldsSideBySide<Item, kiln::arg::op> && begin.present && in.contiguous() && weight <= 12;
  const Count group = in_groups ? kShortRanges : 1;
  const Chunks chunks{segments, divide_up(map_chunks(items, sizeof(Item)).size, weight * group) * group};
  // Among many segments, only a very long one would hold up the other threads.
  const Count longest_for_one_thread = !kThreadSafe ? kiln::kEndless : segments < 256 ? 1 << 16 : 1 << 20;
  const kiln::HostArray<bool> flags(chunks.count());
  bool* const skipped = flags.data();
  memset(skipped, 0, chunks.count());

  const auto fold_one = [=](Count s) {
    const segmented::Range segment = ranges[s];
    segmented::check_segment(segment, in);
    if (__builtin_expect(segment.begin < segment.end && segment.length() <= kLongestShortRange, 1)) {
      finish(s, kiln::continue_chain(in[segment.begin], in, segment.begin + 1, segment.end, op));
    } else if (segment.length() == 0) {
      if (init) out.store(s, *init);
    } else if (segment.length() <= longest_for_one_thread) {
      finish(s, kiln::fold_tree(in, segment.begin, segment.length(), op));
    } else {
      skipped[s / chunks.size] = true;
    }
  };
  for_chunks(chunks, items * sizeof(Item), [=](const Range& range) {
    Count s = range.first;
    for (; in_groups && s + kShortRanges <= range.end; s += kShortRanges) {
      segmented::fold_group(in, out, ranges, s, op, init, fold_one);
    }
    for (; s < range.end; ++s) fold_one(s);
  });
  if (memchr(skipped, true, chunks.count()) == nullptr) return;
  for (Count c = 0; c < chunks.count(); ++c) {
    for (Count s = c * chunks.size; skipped[c] && s < smaller((c + 1) * chunks.size, segments); ++s) {
      const segmented::Range segment = ranges[s];
      if (segment.length() > longest_for_one_thread) finish(s, reduce(in, segment.begin, segment.length(), op));
    }
  }
}
