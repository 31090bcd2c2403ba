// select on the host target.
#include "kiln/device/host_compact.hpp"

namespace kiln::host {

// With a mask, its flags are the keys of the compaction, and the items are their values.
template <class Mask>
Count select(const arg::in& in, const arg::out& out, Count n, const arg::op& keep, const Mask& mask) {
  if constexpr (Mask::present) {
    const auto is_set = [](bool flag) { return flag; };
    return compact(mask, NoValues{}, n, KeepIf<decltype(is_set)>{is_set}, in, out);
  } else {
    return compact(in, out, n, KeepIf<arg::op>{keep});
  }
}

}  // namespace kiln::host

void run(kiln::arg::in in, kiln::arg::out out, kiln::arg::count_out count_out, kiln::Count n, kiln::arg::op keep,
         kiln::arg::mask mask) {
  count_out.store(0, kiln::host::select(in, out, n, keep, mask));
}
