// scan_by_key on the host target.
#include "lines_host.hpp"

namespace segment_scan {

// Scans as a stretch the runs that start at the `head` or after it, and end within `count` items of it. Returns how
// many items those have. There is an item just after the `count`.
template <class Scan>
KILN_INLINE Count scan_runs(const Scan& lines, Count head, Count count) {
  Heads heads;
  count = host::smaller(count, Heads::kMost);
  heads.flags[0] = 1;
  host::each_of(1, count + 1, [&](Count i) { heads.flags[i] = !lines.continues(lines.reverse ? head - i : head + i); });
  // The stretch ends before the last head.
  count = static_cast<unsigned char*>(memrchr(heads.flags, 1, count + 1)) - heads.flags;
  lines.scan_stretch(heads.flags, head, count);
  return count;
}

}  // namespace segment_scan

void run(kiln::arg::keys_in keys_in, kiln::arg::values_in values_in, kiln::arg::values_out values_out, kiln::Count n,
         kiln::arg::op op, kiln::arg::equal equal, kiln::arg::init init, kiln::arg::exclusive exclusive,
         kiln::arg::reverse reverse) {
  using namespace segment_scan;
  const auto continues = [=](Count i) {
    const Count upper = reverse ? i + 1 : i;
    return equal(keys_in[upper - 1], keys_in[upper]);
  };
  using Scan = LineScan<arg::values_in, arg::values_out, NoInits, decltype(continues)>;
  const Scan lines{values_in, values_out, op, init, {}, exclusive, reverse, continues};
  // A chunk of positions takes the runs that start in it, however far they reach.
  const auto find_runs = [=](Count first, Count end, const auto& scan) {
    const auto index = [&] { return reverse ? n - 1 - first : first; };
    while (first > 0 && first < end && continues(index())) ++first;
    while (first < end) {
      const Count scanned = kScansStretches<Scan::T> ? scan_runs(lines, index(), end - 1 - first) : 0;
      first += scanned > 0 ? scanned : scan(Segment{.head = index(), .limit = n - first});
    }
  };
  lines.run(n, n, find_runs);
}
