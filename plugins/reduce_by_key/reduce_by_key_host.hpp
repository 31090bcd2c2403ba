#include "kiln/device/host_fold.hpp"
#include "kiln/device/room.hpp"

void run(kiln::arg::keys_in keys_in, kiln::arg::values_in values_in, kiln::arg::keys_out keys_out,
         kiln::arg::values_out values_out, kiln::arg::count_out count_out, kiln::Count n, kiln::arg::op op,
         kiln::arg::equal equal) {
  constexpr kiln::Count kChain = kiln::kLongestChain<kiln::arg::values_in::Item>;
  const auto fold_runs = [&](const auto& keys, const auto& totals) {
    kiln::Count runs = 0;
    for (kiln::Count i = 0; i < n; ++runs) {
      const auto continues = [&] { return i < n && equal(keys_in[i - 1], keys_in[i]); };
      keys.store(runs, keys_in[i]);
      // Most runs are short, and are folded as they are found. One running total would lose accuracy on a long run of
      // floats, so the rest of such a run is measured first, and then folded as a tree.
      const kiln::Count head = i;
      auto total = values_in[i];
      for (++i; i - head < kChain && continues(); ++i) total = op(total, values_in[i]);
      if (i - head == kChain) {
        while (continues()) ++i;
        if (i - head > kChain) total = op(total, kiln::fold_tree(values_in, head + kChain, i - head - kChain, op));
      }
      totals.store(runs, total);
    }
    return runs;
  };
  count_out.store(0, kiln::writing_at_most(n, fold_runs, keys_out, values_out));
}
