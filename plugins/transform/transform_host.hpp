// transform on the host target.
#include "apply.hpp"
#include "kiln/device/host_map.hpp"

void run(kiln::arg::in in, kiln::arg::out out, kiln::Count n, kiln::arg::op op, kiln::arg::in2 in2) {
  const auto result = [=](kiln::Count i, const auto& a, const auto& b)
                          KILN_INLINE_LAMBDA { return apply(op, a[i], [&] { return b[i]; }); };
  kiln::host::map(out, n, result, in, in2);
}
