// The kernels for a segment that is too long for one block, or whose k is too large. Each of its sections gets a list
// in scratch, as layout.hpp shows.
//
//   select_or_sample   The block that meets the segment takes each section's threshold from a sample. Each algorithm
//                      has its own kernel of this name, which also finishes shorter segments.
//   fill_lists         All blocks filter the sections, and append the survivors to the lists, in no set order.
//   finish_lists       One block or several select among each list's survivors, and write the results. If lists are
//                      merged, a block sorts each tile instead, and merge_lists.cuh goes on from there.
#pragma once

#include "block_select.cuh"
#include "kiln/device/sums.cuh"

namespace top {

constexpr int kTileRecords = LargeBlock::kCapacity;

constexpr Count kNoList = -1;

// The block finds and writes the results of a segment that is not empty. Or if the segment has the pool's tiles from
// `first_tile` on, it starts the lists there.
KILN_INLINE void select_or_start_lists(const Segment& segment, Count k, const arg::op& op, const Results& results,
                                       const Pool& pool, Count first_tile, const DrawnSample& drawn = {}) {
  const bool listed = first_tile != kNoList;
  const ListShape shape(LargeBlock::kShape, segment.length, k);
#pragma unroll 1
  for (int section = 0; section < shape.sections; ++section, first_tile += shape.tiles) {
    const Keys keys(results.keys_in, op, segment, section);
    Task task{.k = int(min(k, Count(keys.length()))), .sample = drawn.sample, .only_samples = listed, .drawn = drawn};
    if (drawn.count == 0) task.sample = Sampler::choose(LargeBlock::kShape, keys.length(), task.k, listed);
    const Position threshold = LargeBlock(keys, {.length = keys.length()})(
        task, [&](int rank, const Record& record) { results.write(segment, rank, record.position); });
    if (!listed) return;

    if (threadIdx.x == 0) pool.survivors[first_tile] = 0;
#pragma unroll 1
    for (int number = threadIdx.x; number < shape.tiles; number += constant::threads) {
      pool.tiles[first_tile + number] = {.segment = segment,
                                         .section = section,
                                         .sections = int(shape.sections),
                                         .number = number,
                                         .tiles = int(shape.tiles),
                                         .threshold = threshold};
    }
  }
}

// Every kernel after the first calls this before it reads the pool. It returns the number of tiles in use.
KILN_INLINE int wait_for_pool(const Pool& pool) {
  wait_for_previous_kernel();
  admit_next_kernel();
  return min(Count(*pool.used), pool.size);
}

// A list once it is filled.
struct List {
  // `tile` describes any tile of the segment, and the list is that of `section`, which starts at `first_tile`.
  KILN_INLINE List(const Pool& pool, const ListTile& tile, int section, int first_tile, Count segment_k)
      : offset(Count(first_tile) * kTileRecords),
        k(min(segment_k, min(tile.segment.length - section * kSectionLength, kSectionLength))),
        survivors(pool.survivors[first_tile]),
        missed(survivors < k || survivors > Count(tile.tiles) * kTileRecords) {}

  KILN_INLINE Record* records(const Pool& pool, int side) const {
    return static_cast<Record*>(side == 0 ? pool.records[0] : pool.records[1]) + offset;
  }

  Count offset;  // of its records in the pool's
  int k;
  int survivors;
  bool missed;  // Too few survived, or too many. One block then selects from the section itself.
};

// A warp's survivors on their way to a list. It appends many at a time, to spare the list's counter.
class ListWriter {
 public:
  static constexpr int kStageRecords = sizeof(Record) <= 16 ? 128 : 64;

  KILN_INLINE ListWriter(const Pool& pool, int first_tile, int tiles, Record* stage)
      : records_(static_cast<Record*>(pool.records[0]) + Count(first_tile) * kTileRecords),
        survivors_(pool.survivors + first_tile),
        room_(tiles * kTileRecords),
        stage_(stage) {}

  // The whole warp calls it, with the `marks` of a stretch. If their records do not fit in the stage, they follow it
  // straight to the list.
  template <class Marks>
  KILN_INLINE void append(const Keys& keys, Marks marks) {
    const int total = warp_exclusive_sum(marks.count()).total;
    Record* to = stage_;
    int place = staged_;
    if (staged_ + total <= kStageRecords) {
      staged_ += total;
    } else {
      const int first = from_lane(lane() == 0 ? atomicAdd(survivors_, staged_ + total) : 0, 0);
      flush(first);
      to = records_;
      place += first;
    }
    // In a sorted input, a few warps have all the survivors. So in each round the lanes take neighbouring places, which
    // makes their stores coalesced, and several rounds' loads are in flight.
    constexpr int kRounds = sizeof(Record) <= 8 ? 4 : 2;
#pragma unroll 1
    for (const int end = min(place + total, room_); place < end;) {
      Record held[kRounds]{};
      int places[kRounds];
#pragma unroll
      for (int i = 0; i < kRounds; ++i) {
        const unsigned lanes = __ballot_sync(kAllLanes, marks.any());
        places[i] = marks.any() ? place + __popc(lanes & ((1U << lane()) - 1)) : end;
        if (marks.any()) held[i] = keys[marks.pop()];
        place += __popc(lanes);
      }
#pragma unroll
      for (int i = 0; i < kRounds; ++i) {
        if (places[i] < end) to[places[i]] = held[i];
      }
    }
  }

  // The whole block appends what its warps have left, with one atomic addition.
  KILN_INLINE void finish() {
    __shared__ int block_place;
    const PrefixSum sum = block_exclusive_sum<kFilterThreads>(lane() == 31 ? staged_ : 0);
    if (threadIdx.x == 0 && sum.total > 0) block_place = atomicAdd(survivors_, sum.total);
    __syncthreads();
    if (staged_ > 0) flush(block_place + sum.before);
  }

 private:
  KILN_INLINE void flush(int place) {
    __syncwarp();
#pragma unroll 1
    for (int i = lane(); i < min(staged_, room_ - place); i += 32) records_[place + i] = stage_[i];
    staged_ = 0;
    __syncwarp();
  }

  Record* records_;
  int* survivors_;
  int room_;
  Record* stage_;  // in shared memory
  int staged_ = 0;
};

// Only the device knows the number of tiles. Each gets an equal number of blocks, and all the blocks of a list share
// its section equally.
extern "C" __global__ void __launch_bounds__(kFilterThreads, 4)
    fill_lists(arg::keys_in keys_in, arg::op op, Pool pool) {
  constexpr int kWarps = kFilterThreads / 32;
  __shared__ Record stages[kWarps][ListWriter::kStageRecords];
  const unsigned used = wait_for_pool(pool);
  if (used == 0) return;
  const unsigned shares = max(gridDim.x / used, 1U);
#pragma unroll 1
  for (unsigned share = blockIdx.x; share < used * shares; share += gridDim.x) {
    const int index = share / shares;
    const ListTile tile = pool.tiles[index];
    if (tile.tiles == 0) continue;
    const Keys keys(keys_in, op, tile.segment, tile.section);
    const Threshold threshold = Threshold::at(keys, tile.threshold);
    const Filter<constant::packs> filter(keys);
    const int first_tile = index - tile.number;
    ListWriter writer(pool, first_tile, tile.tiles, stages[warp()]);

    // The blocks take turns along the section, so that they share the work even if all survivors lie together.
    const int step = tile.tiles * shares * kWarps;
#pragma unroll 1
    for (int stretch = (share - first_tile * shares) * kWarps + uniform_warp(); stretch < filter.stretches();
         stretch += step) {
      const auto marks = filter.mark(stretch, threshold);
      if (__any_sync(kAllLanes, marks.any())) writer.append(keys, marks);
    }
    writer.finish();
  }
}

// The task of the block that has number `window` among the `windows` blocks that share a list of this `length`. If
// there is too little work for them all, its k may be 0.
KILN_INLINE Task window_task(int length, int k, int window, int windows) {
  if (windows == 1) return {.k = k, .sample = Sampler::choose(ListBlock::kShape, length, k)};
  const Sample sample = Sampler::for_windows(ListBlock::kShape, length, k, windows);
  const int ranks = (sample.rank + windows - 1) / windows;
  const int begin = window * ranks;
  return {.k = window == 0 || begin < sample.rank ? k : 0,
          .sample = sample,
          .window_begin = begin,
          .window_end = min(begin + ranks, sample.rank)};
}

// If the host knows where the lists start, and only their first tiles have work, `step` is the distance between those.
extern "C" __global__ void __launch_bounds__(constant::threads, 2)
    finish_lists(arg::keys_in keys_in, arg::keys_out keys_out, Count k, arg::op op, arg::indices_out indices_out,
                 arg::values_in values_in, arg::values_out values_out, Pool pool, int step) {
  const Results results{keys_in, keys_out, indices_out, values_in, values_out};
  const int used = wait_for_pool(pool);
  const int windows = constant::built_in_order ? pool.windows : 1;
  const int window = blockIdx.x % windows;
#pragma unroll 1
  for (int index = blockIdx.x / windows * step; index < used; index += gridDim.x / windows * step) {
    const ListTile tile = pool.tiles[index];
    if (tile.tiles == 0) continue;
    const List list(pool, tile, tile.section, index - tile.number, k);
    const int first = tile.number * kTileRecords;
    if (tile.number > 0 && (!pool.merges || list.missed || first >= list.survivors)) continue;

    Record* const records = list.records(pool, 0) + first;
    const auto emit = [&](int rank, const Record& record) {
      if (pool.merges) {
        records[rank] = record;
      } else {
        results.write(tile.segment, rank, record.position);
      }
    };
    const Keys keys(keys_in, op, tile.segment, tile.section);
    Source source{records, pool.merges ? min(list.survivors - first, kTileRecords) : list.survivors};
    Task task{.k = window == 0 ? list.k : 0};
    if (list.missed) {
      source = {.length = keys.length()};
    } else {
      task = window_task(source.length, min(list.k, source.length), window, windows);
    }
    ListBlock(keys, source)(task, emit);
  }
}

}  // namespace top
