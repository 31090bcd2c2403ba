// The only kernel for one tile of records whose ranks are a single digit. One block's split then sorts them.
#pragma once

#include "split.cuh"

namespace radix {

extern "C" __global__ void __launch_bounds__(kSplitThreads, constant::split_blocks)
    split_once(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, arg::order order, arg::values_in values_in,
               arg::values_out values_out, BitRange bits, Workspace workspace) {
  // The host never launches this kernel for wider ranks, and an empty one is quicker to link.
  if constexpr (constant::rank_bits <= 8) {
    const Operands operands{keys_in, keys_out, values_in, values_out, order, bits};
    Loads<kSplitThreads> loads;
    const int count = Count(n);
    if (count == 0) return;
    SplitTile tile(loads, operands, workspace.input, 0, count);
    if constexpr (kUnstaged) {
      if (workspace.in_place) tile.move_values_aside(workspace.spare.values);
    }
    loads.finish();

    TileSplit<kSplitThreads, constant::split_rows> splitting(tile.order(), count);
    const auto find_digits = [&] { splitting.set_digits([&](int i) { return tile.rank(i); }); };
    splitting.split(
        find_digits, [](DigitSpan) {}, [] {}, nullptr, /*moves_words=*/false);
    tile.store<kSplitThreads>(workspace.result, 0, [](int i, unsigned) { return Count{i}; });
  }
}

}  // namespace radix
