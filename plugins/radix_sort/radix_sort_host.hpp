#include "kiln/device/host_records.hpp"

void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::Count n, kiln::arg::order order,
         kiln::arg::values_in values_in, kiln::arg::values_out values_out, kiln::Count begin_bit, kiln::Count end_bit) {
  using namespace kiln::host;
  constexpr int kBits = kiln::constant::rank_bits;
  const SortedColumns columns{keys_in, keys_out, values_in, values_out};
  if (!kiln::constant::has_range) return sort_records<kBits>(columns, n, order);

  // An optional Size that was not given is negative.
  const int shift = larger(begin_bit, 0);
  const int width = (end_bit < 0 ? kBits : end_bit) - shift;
  const unsigned long long mask = width > 0 ? ~0ULL >> (64 - width) << shift : 0;
  const auto rank_of = [=](const auto& key) { return RankWord<kBits>(order.rank(key) & mask); };
  sort_by_rank(columns, n, rank_of, [=](const auto& a, const auto& b) { return rank_of(a) < rank_of(b); });
}
