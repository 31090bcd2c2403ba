#include "kiln/device/room.hpp"

// std::unique_copy would compare each key with the last one kept. Kiln compares it with the one before it.
void run(kiln::arg::keys_in keys_in, kiln::arg::keys_out keys_out, kiln::arg::count_out count_out, kiln::Count n,
         kiln::arg::op equal, kiln::arg::values_in values_in, kiln::arg::values_out values_out) {
  const auto copy_heads = [&](const auto& keys, const auto& values) {
    kiln::Count kept = 0;
    kiln::arg::keys_in::Item previous;
    for (kiln::Count i = 0; i < n; ++i) {
      const auto key = keys_in[i];
      if (i == 0 || !equal(previous, key)) {
        if constexpr (kiln::arg::values_in::present) values.store(kept, values_in[i]);
        keys.store(kept++, key);
      }
      previous = key;
    }
    return kept;
  };
  count_out.store(0, kiln::writing_at_most(n, copy_heads, keys_out, values_out));
}
