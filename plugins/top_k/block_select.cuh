// One block finds the best k records of a source, which is a section of the input or a list of survivors.
//
// 1. It takes a threshold from a sample, as sample.hpp describes.
// 2. It reads the source once, and collects the survivors in shared memory.
// 3. It sorts the first k of them, and hands those on.
//
// Very seldom, fewer than k survive or more than fit. The block then falls back on an exact method that needs no luck.
// It reads as many records at a time as the buffer has room for, and when that is nearly full, it sorts it and keeps
// only the best. If k is over half the buffer, it finds that many at a time, each slice after the last one's last
// record.
//
// Several blocks can share a list, with no need to wait for each other. They all take the same sample, and cut the
// order into windows at evenly spaced ranks of it. Each block reads the whole list, collects the records of its own
// window, and counts those that go before it. That count is the rank of its first result.
//
//   all records, in order   |  block 0  |  block 1   | block 2 |......................................|
//                                                         k    threshold
#pragma once

#include "block_sort.cuh"
#include "filter.cuh"
#include "sample.hpp"

namespace top {

// The index of sample `i` of `size`. The intervals are shuffled, so that no period in the keys can put all the best
// samples in one group. Multiplying by an odd number and folding high bits into low ones are both one to one.
KILN_INLINE int sampled_index(unsigned i, unsigned size, unsigned length) {
  const int bits = __ffs(size) - 1;
  unsigned interval = i * 0x9e3779b1 & (size - 1);
  interval ^= interval >> (bits + 1) / 2;
  interval = interval * 0x85ebca6b & (size - 1);
  unsigned hash = (i + length) * 0xcc9e2d51;
  hash = (hash ^ hash >> 15) * 0x1b873593;
  const unsigned first = static_cast<unsigned long long>(interval) * length >> bits;
  const unsigned end = static_cast<unsigned long long>(interval + 1) * length >> bits;
  return first + __umulhi(hash, end - first);
}

// What a block selects from: a list of survivors in global memory, or if that is null, the section itself.
struct Source {
  const Record* list;
  int length;
};

// What a block is asked to do.
struct Task {
  int k;              // from 1 to the source's length
  Sample sample;      // If it has no size, the block starts with the exact method.
  bool only_samples;  // whether the block stops when it has the threshold
  DrawnSample drawn;  // the sample's records, if other blocks have drawn them
  // The ranks in the sample at which the block's window begins and ends. Both are 0 if it has the source to itself.
  int window_begin;
  int window_end;
};

// The whole block calls each function.
//
// `ForLists` says which source the sample and the filter read, so that a kernel holds the code for only one: a list if
// it is true, and a section if not. The exact method of a block for lists can read either, since it must go back to the
// section if the list itself has missed.
template <int Threads, int PerThread, int Packs, bool ForLists = false>
class BlockSelect {
  using Sort = BlockSort<Threads, PerThread>;

 public:
  static constexpr BlockShape kShape{.threads = Threads, .per_thread = PerThread};
  static constexpr int kCapacity = Sort::kCapacity;
  using Buffers = typename Sort::Buffers;

  KILN_INLINE BlockSelect(const Keys& keys, Source source) : keys_(keys), source_(source) {}

  // Calls `emit(rank, record)` in some thread for each rank below k that lies in the block's window. If the task is
  // only to sample, it returns the position of a list's threshold instead. It ends with a barrier.
  //
  // Each round collects records, sorts them, and uses the result. As one loop, this has one copy of the sort, which
  // halves the time of a link.
  template <class Emit>
  KILN_INLINE Position operator()(const Task& task, Emit emit) {
    const Sample& sample = task.sample;
    if (task.only_samples && sample.size == 0) return kNoThreshold;
    const int threshold_rank = task.window_end > 0 ? task.window_end : sample.rank;
    const bool last_window = threshold_rank == sample.rank;

    Round round = sample.size > 0 ? Round::sample : Round::exact;
    int k = task.k;
#pragma unroll 1
    for (int done = 0; done < k;) {
      int slice = reads_at_once() ? k : min(k - done, kHalf);
      if (round == Round::sample) {
        collect_sample(sample, task.drawn);
      } else if (round == Round::exact) {
        collect_slice(slice);
      } else {
        done = collect_survivors();
        if (!last_window) k = min(k, done + count_);
        slice = k - done;
        if (slice <= 0 || slice > count_ || count_ > kCapacity) {  // There is nothing to do, or the sample has missed.
          round = Round::exact;
          rewind();
          continue;
        }
      }

      Sort::sort(count_, round == Round::sample ? threshold_rank : slice, keys_);
      const Record* const sorted = Sort::records();

      if (round == Round::sample) {
        if (task.window_begin > 0) after_ = {sorted[task.window_begin - 1], true};
        // If the windows use up the sample, the last one also takes all that lies beyond it.
        last_ = {sorted[threshold_rank - 1], task.window_end < sample.groups};
        if (threadIdx.x == 0) appended() = skipped() = 0;
        round = Round::filter;
        if (task.only_samples) done = k;
      } else if (next_ < source_.length) {
        last_ = {sorted[slice - 1], true};
        count_ = slice;
      } else {
#pragma unroll 1
        for (int rank = threadIdx.x; rank < slice; rank += Threads) emit(done + rank, sorted[rank]);
        done += slice;
        after_ = {sorted[slice - 1], true};
        rewind();
      }
      __syncthreads();
    }
    return last_.record.position;
  }

 private:
  static constexpr int kHalf = kCapacity / 2;
  // A block that is alone on its multiprocessor has only its own loads to hide their latency.
  static constexpr int kKeysInFlight = ranked && Threads > kSmallBlockThreads ? 4 : 2;
  static constexpr int kRecordsInFlight = sizeof(Record) <= 8 ? 8 : 2;

  enum class Round { sample, filter, exact };

  // A record that may be missing.
  struct Bound {
    Record record;
    bool exists;
  };

  // Whether the exact method can load the whole source, and needs only one round.
  KILN_INLINE bool reads_at_once() const { return source_.length <= kCapacity && !after_.exists; }

  // Step 1. It leaves the best record of each group in the buffer, and ends with a barrier.
  KILN_INLINE void collect_sample(const Sample& sample, const DrawnSample& drawn) {
    // Each thread keeps the best of its samples in slots of its own. There is a slot for each group or each thread.
    Record* const slots = Sort::records();
    const int slot_count = max(sample.groups, Threads);
    const auto load = [&](int i) {
      if (drawn.count > 0) return Record(static_cast<const Record*>(drawn.records)[i]);
      const int index = sampled_index(i, sample.size, source_.length);
      return ForLists ? Record(source_.list[index]) : keys_[index];
    };
    const int count = drawn.count > 0 ? drawn.count : sample.size;
    in_full_batches<Threads, kKeysInFlight>(threadIdx.x, count, load, [&](int i, const Record& record) {
      Record& slot = slots[i & (slot_count - 1)];
      if (i < slot_count || keys_(record, Record(slot))) slot = record;
    });
    __syncthreads();
    count_ = sample.groups;
    if (sample.groups >= Threads) return;

    if (threadIdx.x < kMostCounted) {
      Record best = slots[threadIdx.x];
#pragma unroll(ranked ? 8 : 1)
      for (int slot = kMostCounted; slot < Threads; slot += kMostCounted) {
        const Record other = slots[slot + threadIdx.x];
        best = pick(keys_(other, best), other, best);
      }
      slots[threadIdx.x] = best;
    }
    __syncthreads();
  }

  // Step 2. It reads all of the source, and returns how many records go before the window. It ends with a barrier.
  KILN_INLINE int collect_survivors() {
    if constexpr (ForLists) {
      append_records();
    } else {
      append_positions();
    }
    next_ = source_.length;
    __syncthreads();
    count_ = appended();
    const int before_window = ForLists ? skipped() : 0;
    if (!ForLists && count_ <= kCapacity) fill(0, count_, [&](int i) { return keys_[Sort::records()[i].position]; });
    __syncthreads();
    return before_window;
  }

  KILN_INLINE void append_records() const {
    int earlier = 0;
    in_full_batches<Threads, kRecordsInFlight>(
        threadIdx.x, source_.length, [&](int i) { return Record(source_.list[i]); },
        [&](int, const Record& record) {
          const bool is_earlier = constant::built_in_order && after_.exists && !keys_(after_.record, record);
          earlier += is_earlier;
          if (!is_earlier && !(last_.exists && keys_(last_.record, record))) append(record);
        });
    earlier = warp_inclusive_sum(earlier);
    if (lane() == 31) atomicAdd(&skipped(), earlier);
  }

  // The filter leaves the survivors' keys to be read afterwards, all at once, so that it never waits for one.
  KILN_INLINE void append_positions() const {
    const Filter<Packs> filter(keys_);
    const Threshold threshold = Threshold::at(keys_, last_.record.position);
#pragma unroll 1
    for (int stretch = uniform_warp(); stretch < filter.stretches(); stretch += Threads / 32) {
      auto marks = filter.mark(stretch, threshold);
      if (!__any_sync(kAllLanes, marks.any())) continue;
      const PrefixSum sum = warp_exclusive_sum(marks.count());
      const int first = lane() == 0 ? atomicAdd(&appended(), sum.total) : 0;
#pragma unroll 1
      for (int place = from_lane(first, 0) + sum.before; marks.any() && place < kCapacity; ++place) {
        Sort::records()[place].position = marks.pop();
      }
    }
  }

  // A round of the exact method. It reads on until the buffer is nearly full, and leaves at least `slice` records
  // there. It ends with a barrier.
  KILN_INLINE void collect_slice(int slice) {
    const auto read = [&](int i) { return ForLists && source_.list != nullptr ? Record(source_.list[i]) : keys_[i]; };
    if (reads_at_once()) {
      next_ = source_.length;
      slice = source_.length;
    }
#pragma unroll 1
    while (next_ < source_.length && count_ <= kCapacity * 3 / 4) {
      if (threadIdx.x == 0) appended() = count_;
      __syncthreads();
      const int end = min(next_ + kCapacity - count_, source_.length);
#pragma unroll 1
      for (int i = next_ + threadIdx.x; i < end; i += Threads) {
        const Record record = read(i);
        if (last_.exists && keys_(last_.record, record)) continue;
        if (!after_.exists || keys_(after_.record, record)) append(record);
      }
      next_ = end;
      __syncthreads();
      count_ = appended();
      __syncthreads();
    }
    // This loads a source that fits. For a longer one, only a comparator that is no strict weak order leaves too few.
    if (ForLists && source_.list != nullptr) {
      fill(count_, slice, [&](int i) { return Record(source_.list[i]); });
    } else {
      fill(count_, slice, [&](int i) { return keys_[i]; });
    }
    count_ = max(count_, slice);
    __syncthreads();
  }

  template <class Load>
  static KILN_INLINE void fill(int first, int end, Load load) {
    in_full_batches<Threads, kKeysInFlight>(first + threadIdx.x, end, load,
                                            [](int i, const Record& record) { Sort::records()[i] = record; });
  }

  // The number of records that have been appended, including those that found no room.
  static KILN_INLINE int& appended() {
    __shared__ int count;
    return count;
  }
  // The number of records that go before the block's window.
  static KILN_INLINE int& skipped() {
    __shared__ int count;
    return count;
  }
  static KILN_INLINE void append(const Record& record) {
    const int place = atomicAdd(&appended(), 1);
    if (place < kCapacity) Sort::records()[place] = record;
  }

  KILN_INLINE void rewind() {
    last_.exists = false;
    count_ = 0;
    next_ = 0;
  }

  const Keys& keys_;
  const Source source_;
  Bound after_{};  // The last record before the window, or the last one emitted. Only later ones are collected.
  Bound last_{};   // The threshold. No later record is collected.
  int count_ = 0;  // the records in the buffer
  int next_ = 0;   // the first record of the source that has not been read
};

using LargeBlock = BlockSelect<constant::threads, constant::per_thread, constant::packs>;
using ListBlock = BlockSelect<constant::threads, constant::per_thread, constant::packs, true>;

}  // namespace top
