// Finds the first k items of a stable sort, while it reads the input once and sorts few of them.
//
// A record is a key with its position, and no two records tie. A small sample of the records gives a threshold, which
// is very likely to lie a little after the k-th. One reading of the input finds the survivors, which are the records up
// to the threshold. The results are the first k of those, once they are sorted.
//
//   all records, in order   |########|#####|..........................................................|
//                                    k     threshold
//
// The sample decides only the speed. If it lets too few survive, or too many, the device sees that and uses an exact
// method instead.
//
// One block does all of this for a short input (block_select.cuh). For a long one, it only takes the sample, and
// further kernels spread the rest over the GPU (lists.cuh and merge_lists.cuh). For a very long one, many blocks first
// draw the sample.
#include "merge_lists.cuh"

namespace top {

// Each thread loads one sample, and a team of neighbouring lanes writes the best of theirs.
extern "C" __global__ void __launch_bounds__(kDrawThreads)
    draw_sample(arg::keys_in keys_in, Count n, arg::op op, DrawnSample drawn) {
  admit_next_kernel();
  const Keys keys(keys_in, op, {.first = 0, .length = n, .out = 0, .stride = 1});
  const unsigned team = drawn.sample.size / drawn.count;
  const unsigned thread = blockIdx.x * kDrawThreads + threadIdx.x;
  const unsigned member = thread % team;
  Record best = keys[sampled_index(member * drawn.count + thread / team, drawn.sample.size, n)];
#pragma unroll 1
  for (int distance = 1; distance < team; distance *= 2) {
    const Record other = from_lane_above(best, distance);
    best = pick(keys(other, best), other, best);
  }
  if (member == 0) static_cast<Record*>(drawn.records)[thread / team] = best;
}

// It is one block, which finishes an input of up to `longest` keys.
extern "C" __global__ void __launch_bounds__(constant::threads, 2)
    select_or_sample(arg::keys_in keys_in, arg::keys_out keys_out, arg::n n, Count k, arg::op op,
                     arg::indices_out indices_out, arg::values_in values_in, arg::values_out values_out, Count longest,
                     Pool pool, DrawnSample drawn) {
  wait_for_previous_kernel();
  admit_next_kernel();
  const Segment all{.first = 0, .length = n, .out = 0, .stride = 1};
  const bool listed = all.length > longest;
  if (pool.size > 0 && threadIdx.x == 0)
    *pool.used = listed ? ListShape(LargeBlock::kShape, all.length, k).all_tiles() : 0;
  if (all.length == 0 || k == 0) return;
  select_or_start_lists(all, k, op, {keys_in, keys_out, indices_out, values_in, values_out}, pool, listed ? 0 : kNoList,
                        drawn);
}

}  // namespace top
