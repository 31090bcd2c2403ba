// segmented_scan on the host target.
#include "columns_host.hpp"
#include "kiln/device/segments.hpp"
#include "lines_host.hpp"
#include "positions.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op, kiln::Count segments,
         kiln::arg::begin begin, kiln::arg::end end, kiln::Count length, kiln::Count stride, kiln::arg::init init,
         kiln::arg::inits inits, kiln::arg::exclusive exclusive, kiln::arg::reverse reverse) {
  using namespace segment_scan;
  if (!arg::begin::present) check_equal_lengths(segments, n, length, host::larger(stride, 1));
  if (segments == 0 || length == 0) return;
  if (constant::columns && stride > 1) {
    return ColumnScan{in, out, op, init, inits, exclusive, reverse, length, stride}.run(segments / stride);
  }

  const auto find_segments = [=](Count first, Count last, const auto& scan) {
    for (Count s = first; s < last; ++s) {
      const Offsets offsets = offsets_of(s, begin, end, length);
      if (!Positions{n}.filled(offsets)) continue;
      scan(Segment{
          .number = s, .head = reverse ? offsets.end - 1 : offsets.begin, .limit = offsets.end - offsets.begin});
    }
  };
  LineScan<arg::in, arg::out, arg::inits>{in, out, op, init, inits, exclusive, reverse}.run(
      segments, arg::begin::present ? n : segments * length, find_segments);
}
