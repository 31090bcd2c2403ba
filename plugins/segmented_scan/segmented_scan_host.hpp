// segmented_scan on the host target.
#include "columns_host.hpp"
#include "kiln/device/segments.hpp"
#include "lines_host.hpp"
#include "positions.hpp"

namespace segment_scan {

// Scans as a stretch as many of the segments [first, last) as lie end to end among the `n` items and fit in one.
// Returns how many those are.
template <class Scan, class OffsetsAt>
KILN_INLINE Count scan_adjacent(const Scan& lines, Count first, Count last, const OffsetsAt& offsets_at, Count n) {
  const Offsets leading = offsets_at(first);
  const Count begin = leading.begin;
  if (begin < 0 || begin > n || first + 1 == last || offsets_at(first + 1).begin != leading.end) return 0;
  const Count limit = host::smaller(n, begin + Heads::kMost);
  if (leading.end > limit) return 0;

  // A reverse scan does not know yet where it starts, so it marks the heads from the back.
  Heads heads{};
  Count end = begin;
  Count s = first;
  for (; s < last; ++s) {
    const Offsets offsets = offsets_at(s);
    if (offsets.begin != end || offsets.end < end || offsets.end > limit) break;
    heads.flags[lines.reverse ? Heads::kMost - (offsets.end - begin) : end - begin] = 1;
    end = offsets.end;
  }
  const Count count = end - begin;
  lines.scan_stretch(heads.flags + (lines.reverse ? Heads::kMost - count : 0), lines.reverse ? end - 1 : begin, count);
  return s - first;
}

}  // namespace segment_scan

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op, kiln::Count segments,
         kiln::arg::begin begin, kiln::arg::end end, kiln::Count length, kiln::Count stride, kiln::arg::init init,
         kiln::arg::inits inits, kiln::arg::exclusive exclusive, kiln::arg::reverse reverse) {
  using namespace segment_scan;
  if (!arg::begin::present) check_equal_lengths(segments, n, length, host::larger(stride, 1));
  if (segments == 0 || length == 0) return;
  if (constant::columns && stride > 1) {
    return ColumnScan{in, out, op, init, inits, exclusive, reverse, length, stride}.run(segments / stride);
  }

  const LineScan<arg::in, arg::out, arg::inits> lines{in, out, op, init, inits, exclusive, reverse};
  const auto offsets_at = [=](Count s) { return offsets_of(s, begin, end, length); };
  constexpr bool kInStretches = kScansStretches<arg::in::Item> && arg::begin::present && !arg::inits::present;
  const auto find_segments = [=](Count s, Count last, const auto& scan) {
    while (s < last) {
      if (const Count scanned = kInStretches ? scan_adjacent(lines, s, last, offsets_at, n) : 0) {
        s += scanned;
        continue;
      }
      if (const Offsets offsets = offsets_at(s); Positions{n}.filled(offsets)) {
        scan(Segment{
            .number = s, .head = reverse ? offsets.end - 1 : offsets.begin, .limit = offsets.end - offsets.begin});
      }
      ++s;
    }
  };
  lines.run(segments, arg::begin::present ? n : segments * length, find_segments);
}
