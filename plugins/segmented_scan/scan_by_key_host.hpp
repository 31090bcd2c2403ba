// scan_by_key on the host target.
#include "lines_host.hpp"

void run(kiln::arg::keys_in keys_in, kiln::arg::values_in values_in, kiln::arg::values_out values_out, kiln::Count n,
         kiln::arg::op op, kiln::arg::equal equal, kiln::arg::init init, kiln::arg::exclusive exclusive,
         kiln::arg::reverse reverse) {
  using namespace segment_scan;
  const auto continues = [=](Count i) {
    const Count upper = reverse ? i + 1 : i;
    return equal(keys_in[upper - 1], keys_in[upper]);
  };
  // A range of positions takes the runs that start in it, however far they reach.
  const auto find_runs = [=](Count first, Count end, const auto& scan) {
    const auto index = [&] { return reverse ? n - 1 - first : first; };
    while (first > 0 && first < end && continues(index())) ++first;
    while (first < end) first += scan(Segment{.head = index(), .limit = n - first});
  };
  using Scan = LineScan<arg::values_in, arg::values_out, NoInits, decltype(continues)>;
  Scan{values_in, values_out, op, init, {}, exclusive, reverse, continues}.run(n, n, find_runs);
}
