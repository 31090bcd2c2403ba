// for_each on the host target.
#include "kiln/device/host_map.hpp"
#include "visit.hpp"

void run(kiln::arg::items items, kiln::Count n, kiln::arg::op op) {
  const auto visit_line = [=](kiln::Count first, kiln::Count end, const auto& line) KILN_INLINE_LAMBDA {
    kiln::host::each_of(first, end, [&](kiln::Count i) { visit(line, i, op); });
  };
  kiln::host::for_all_lines(n, 2 * sizeof(kiln::arg::items::Item), visit_line, items);
}
