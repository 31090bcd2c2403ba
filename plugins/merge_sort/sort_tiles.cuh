#pragma once

#include "merge.cuh"

namespace sorting {

template <bool Indexed, class T, class In>
KILN_INLINE void start_column(Loads<threads>& loads, T* tile, const In& in, Count first, int count) {
  if constexpr (Indexed) {
    for (int i = threadIdx.x; i < count; i += threads) tile[i] = first + i;
  } else {
    start_tile(loads, tile, in, first, count);
  }
}

KILN_INLINE Record shared_record(int place) {
  if constexpr (has_values) return {shared_keys()[place], shared_values()[place]};
  return {shared_keys()[place], {}};
}

KILN_INLINE void set_shared_record(int place, const Record& record) {
  shared_keys()[place] = record.key;
  if constexpr (has_values) shared_values()[place] = record.value;
}

KILN_INLINE void order(Record& a, Record& b, const Less& less) {
  const bool swap = less(b.key, a.key);
  const Record lower = pick(swap, b, a);
  b = pick(swap, a, b);
  a = lower;
}

// The longest run that a thread sorts in registers.
constexpr int kInRegisters = constant::run / 2 + 1;

// Sorts kInRegisters records, or one fewer, by odd-even transposition. It swaps only neighbours, so it is stable.
KILN_INLINE void sort_in_registers(int begin, int count, const Less& less) {
  Record records[kInRegisters]{};
  const auto exists = [&](int i) { return i + 1 < kInRegisters || count == kInRegisters; };
#pragma unroll
  for (int i = 0; i < kInRegisters; ++i) {
    if (exists(i)) records[i] = shared_record(begin + i);
  }
  const auto order_pairs = [&](int first) {
#pragma unroll
    for (int i = first; i + 1 < kInRegisters; i += 2) {
      if (exists(i + 1)) order(records[i], records[i + 1], less);
    }
  };
#pragma unroll 1
  for (int round = 0; round < count; round += 2) {
    order_pairs(0);
    order_pairs(1);
  }
#pragma unroll
  for (int i = 0; i < kInRegisters; ++i) {
    if (exists(i)) set_shared_record(begin + i, records[i]);
  }
}

// A bubble sort, for the shorter runs of small inputs. Its loads do not wait for its comparisons, and its code is
// small.
KILN_INLINE void sort_in_place(int begin, int count, const Less& less) {
#pragma unroll 1
  for (int end = begin + count; end > begin + 1; --end) {
    Record held = shared_record(begin);
    Record next = shared_record(begin + 1);
#pragma unroll 1
    for (int i = begin + 1; i < end; ++i) {
      const Record after = shared_record(min(i + 1, end - 1));
      order(held, next, less);
      set_shared_record(i - 1, held);
      held = next;
      next = after;
    }
    set_shared_record(end - 1, held);
  }
}

// Sorts the `count` records on the first side. Returns the place of the result, or -1 if the comparator broke it.
KILN_INLINE int sort_tile(int count, int run, const Less& less) {
  const int begin = threadIdx.x * run;
  const int mine = min(count - begin, run);
  // A thread sorts its run in two halves, which the first level merges, unless it is short.
  const int half = run <= min(kInRegisters, 7) ? run : run / 2 + 1;
#pragma unroll 1
  for (int done = 0; done < mine; done += half) {
    if (run == constant::run && mine == run) {
      sort_in_registers(begin + done, min(half, mine - done), less);
    } else {
      sort_in_place(begin + done, min(half, mine - done), less);
    }
  }
  __syncthreads();

  Merger merger(less);
  int from = 0;
  // Each merge of a level has `width` threads.
#pragma unroll 1
  for (int width = half < run ? 1 : 2; width / 2 * run < count; width *= 2, from = side - from) {
    const int a = min(int(threadIdx.x & -width) * run, count);
    const int b = min(a + (width == 1 ? half : width / 2 * run), count);
    merger.level(
        {from + a, from + b, from + b, from + min(a + width * run, count), begin - a, mine, side - from + begin});
  }
  return merger.succeeded() ? from : -1;
}

// A block sorts a tile of `run` records for each thread.
extern "C" __global__ void __launch_bounds__(threads, constant::blocks)
    sort_tiles(arg::keys_in keys_in, arg::keys_out keys_out, Count n, arg::op op, arg::values_in values_in,
               arg::values_out values_out, Stash stash, int run, Arrays to, int* broken, int tiles_ahead) {
  admit_next_kernel();
  if (broken != nullptr && blockIdx.x == 0 && threadIdx.x < kMostPasses) broken[threadIdx.x] = 0;
  const Count first = Count(blockIdx.x) * threads * run;
  const int count = items_before(n, first, threads * run);

  if (!wide_keys) prefetch_ahead(keys_in, first, threads * run, n, tiles_ahead);
  Loads<threads> loads;
  int place = -1;
#pragma unroll 1
  for (bool sorts = true; place < 0; sorts = false) {
    start_column<wide_keys != 0>(loads, shared_keys(), keys_in, first, count);
    if constexpr (has_values) start_column<wide_values != 0>(loads, shared_values(), values_in, first, count);
    loads.finish();
    place = sorts ? sort_tile(count, run, Less{op, stash}) : 0;
  }
  store_records(to, keys_out, values_out, first, place, count);
}

}  // namespace sorting
