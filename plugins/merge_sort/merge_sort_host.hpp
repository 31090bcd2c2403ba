#include "kiln/device/host_records.hpp"

void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::Count n, kiln::arg::op less,
         kiln::arg::values_in values_in, kiln::arg::values_out values_out) {
  using namespace kiln::host;
  sort_records<kiln::constant::rank_bits>(SortedColumns{keys_in, keys_out, values_in, values_out}, n, less);
}
