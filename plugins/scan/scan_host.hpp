#include <numeric>

#include "kiln/device/host.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op, kiln::arg::init init,
         kiln::arg::exclusive exclusive) {
  if (n == 0) return;
  // With no initial value, the first item serves as one.
  const kiln::Count first = init ? 0 : 1;
  const auto start = init ? *init : in[0];
  if (exclusive) {
    std::exclusive_scan(kiln::read(in, first), kiln::read(in, n), kiln::write(out, first), start, op);
  } else {
    if (!init) out.store(0, start);
    std::inclusive_scan(kiln::read(in, first), kiln::read(in, n), kiln::write(out, first), op, start);
  }
}
