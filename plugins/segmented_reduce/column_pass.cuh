// What the column kernels share: how a block finds its work in a pass, and where the totals go. column_pass.hpp
// explains the passes. Each kernel reads `from`, or the input if that is null. It writes `to`, or the results if that
// is null.
#pragma once

#include "column_pass.hpp"
#include "segments.cuh"

namespace segmented {

// The pass for a number of columns that lies on the device. One thread cuts it afresh, and it stays in shared memory.
// The whole block calls this.
KILN_INLINE const ColumnPass& cut_on_device(const arg::segments& segments, const ColumnPass& planned) {
  __shared__ alignas(ColumnPass) char memory[sizeof(ColumnPass)];
  ColumnPass& shared = *reinterpret_cast<ColumnPass*>(memory);
  // Even a block that finds no work waits here, so that this kernel cannot end before the one that it follows.
  wait_for_previous_kernel();
  if (threadIdx.x == 0) {
    const Count columns = segments;
    check_stride(columns, planned.stride);
    ColumnPass pass = planned;
    pass.outer = columns / pass.stride;
    if (pass.earlier_parts != nullptr) {
      pass.length = *pass.earlier_parts;
      // If the pass before this one had a single part, the results are written, and nothing is left to do.
      if (pass.length == 1) pass.outer = 0;
    }
    pass.cut();
    if (blockIdx.x == 0) *pass.own_parts = pass.parts;
    shared = pass;
  }
  __syncthreads();
  return shared;
}

// Calls `body(pass, tile, to)` for each of this block's tiles, with the pass and the destination that suit the real
// number of columns. `body` calls wait_for_previous_kernel() before it reads any item.
template <class Body>
KILN_INLINE void for_tiles_of_pass(const arg::segments& segments, const ColumnPass& planned, Item* to, Body body) {
  admit_next_kernel();
  const ColumnPass& pass = segments.on_device() ? cut_on_device(segments, planned) : planned;
  if (segments.on_device() && pass.parts == 1) to = nullptr;
  for_own_tiles(segments, pass.tiles, [&](Count tile) { body(pass, tile, to); });
}

// Writes the total of one part of one column.
KILN_INLINE void write_part(const arg::out& out, Item* to, Count place, const Partial<Item>& total, const arg::op& op,
                            const arg::init& init) {
  if (to == nullptr) return write_result(out, place, total, op, init);
  to[place] = total.value;
}

}  // namespace segmented
