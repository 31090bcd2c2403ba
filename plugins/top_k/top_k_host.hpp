#include "select_host.hpp"

void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::Count n, kiln::Count k, kiln::arg::op less,
         kiln::arg::indices_out indices_out, kiln::arg::values_in values_in, kiln::arg::values_out values_out) {
  using top::HostSelect;
  const HostSelect select{keys_in, keys_out, k, less, indices_out, values_in, values_out};
  const top::Segment all{.first = 0, .length = n, .out = 0, .stride = 1};
  if (n > HostSelect::kLongestAlone) return select.shared(all);
  HostSelect::Buffers buffers;
  select.alone(all, buffers);
}
