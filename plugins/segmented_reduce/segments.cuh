// How the kernels find their segments, and how they write the results.
#pragma once

#include "bounds.hpp"
#include "kiln/device/warp.cuh"
#include "schedule.hpp"

namespace segmented {

using namespace kiln;
using Item = arg::in::Item;

// Where each segment lies: between its offsets, or else where segments of `length` items put it.
struct Ranges {
  KILN_INLINE Range operator[](Count segment) const {
    if constexpr (arg::begin::present) return {begin[segment], end[segment]};
    return {segment * length, (segment + 1) * length};
  }

  const arg::begin& begin;
  const arg::end& end;
  Count length;
};

// The schedule for the real number of segments. The host `planned` it, unless that number lies on the device. Then one
// thread works it out, and it stays in shared memory to spare the others' registers. The whole block calls this.
KILN_INLINE const Schedule& real_schedule(const arg::segments& segments, const ScheduleRules& rules,
                                          const Schedule& planned) {
  if (!segments.on_device()) return planned;
  __shared__ Schedule schedule;
  if (threadIdx.x == 0) schedule = rules.schedule(segments);
  __syncthreads();
  return schedule;
}

// Puts the initial value in front of a segment's total, and stores that. With neither, the output is left alone.
KILN_INLINE void write_result(const arg::out& out, Count segment, const Partial<Item>& total, const arg::op& op,
                              const arg::init& init) {
  Partial<Item> result;
  if (init) result = {*init, true};
  if (total.filled) result.append(total.value, op);
  if (result.filled) out.store(segment, result.value);
}

}  // namespace segmented
