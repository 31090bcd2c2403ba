#include <numeric>

#include "kiln/device/host.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op, kiln::arg::init init) {
  if (!init && n == 0) return;
  out.store(0, std::accumulate(kiln::read(in, init ? 0 : 1), kiln::read(in, n), init ? *init : in[0], op));
}
