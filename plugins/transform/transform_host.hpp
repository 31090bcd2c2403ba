#include "apply.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op, kiln::arg::in2 in2) {
  for (kiln::Count i = 0; i < n; ++i) out.store(i, apply(op, in[i], [&] { return in2[i]; }));
}
