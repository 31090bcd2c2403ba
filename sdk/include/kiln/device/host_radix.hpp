// For host variants: a stable radix sort on every thread, for records whose order is that of an unsigned integer, their
// rank.
//
// A pass counts the records for each value of one digit of the rank, and then moves each record to its digit's next
// free place in another array. Only the bits in which the ranks differ take passes.
//
// 1. All threads together split the records into buckets by their highest digit. A bucket that is still large is split
//    again in the same way.
// 2. One thread sorts each bucket in its cache, in up to three passes that start with the lowest digit. Where the ranks
//    have more bits than that, those passes take the highest ones, and the few records that tie are then sorted again.
#pragma once

#include "kiln/device/host_map.hpp"
#include "kiln/jit/host_array.hpp"

namespace kiln::host {

template <class T, class RankOf>
struct RadixSort {
  using Rank = decltype((*(RankOf*)nullptr)(*(T*)nullptr));

  // With more digits than this, their counters and the cache lines that a pass writes would not stay in the L1 cache.
  static constexpr int kMostDigitBits = 11;
  // A bucket of this many records fits in the L2 cache twice over.
  static constexpr Count kInCache = larger((256 << 10) / sizeof(T), 256);

  // The records [first, first + count) of one of the two arrays.
  struct Bucket {
    Count first;
    Count count;
    int array;
  };

  struct Bounds {
    int bits() const { return width_of(high - low); }
    Rank low = ~Rank{0};
    Rank high = 0;
  };

  static int width_of(unsigned long long number) { return number == 0 ? 0 : 64 - __builtin_clzll(number); }

  KILN_INLINE Bounds bounds_of(const T* records, Count count) const {
    Bounds bounds;
    for (Count i = 0; i < count; ++i) {
      const Rank rank = rank_of(records[i]);
      bounds.low = rank < bounds.low ? rank : bounds.low;
      bounds.high = rank > bounds.high ? rank : bounds.high;
    }
    return bounds;
  }

  // Some bits of a rank, after the lowest rank has been taken from it.
  struct Digit {
    KILN_INLINE Count of(const T& record) const { return Rank(rank_of(record) - low) >> shift & (values - 1); }

    RankOf rank_of;
    Rank low;
    int shift;
    Count values;
  };

  template <class Place>
  __attribute__((noinline)) static void count_digits(const T* from, Count count, const Digit digit, Place* counts) {
    for (Count d = 0; d < digit.values; ++d) counts[d] = 0;
#pragma GCC unroll 2
    for (Count i = 0; i < count; ++i) ++counts[digit.of(from[i])];
  }

  template <class Place>
  __attribute__((noinline)) static void move_by_digit(const T* from, Count count, const Digit digit, Place* places,
                                                      T* to) {
#pragma GCC unroll 2
    for (Count i = 0; i < count; ++i) {
      const T record = from[i];
      to[places[digit.of(record)]++] = record;
    }
  }

  // Step 2. It leaves the bucket in array 0. `places` has room for a counter for each value of a digit.
  __attribute__((noinline)) void sort_alone(Bucket bucket, unsigned* places) const {
    constexpr Count kFewRecords = 16;
    const Count count = bucket.count;
    T* const result = arrays[0] + bucket.first;
    T* records = arrays[bucket.array] + bucket.first;
    if (count <= kFewRecords) return sort_by_insertion(records, count, result);

    const Bounds bounds = bounds_of(records, count);
    const int bits = bounds.bits();
    const int most_digit_bits = smaller(width_of(count) - 1, kMostDigitBits);
    const int all_passes = divide_up(bits, most_digit_bits);
    // After two digits, few records of a bucket in the cache still tie.
    const int passes = count > kInCache ? smaller(all_passes, 1) : all_passes <= 3 ? all_passes : 2;
    const int digit_bits = passes == all_passes && passes > 0 ? divide_up(bits, passes) : most_digit_bits;
    const int bits_left = larger(bits - passes * digit_bits, 0);
    for (int pass = 0; pass < passes; ++pass) {
      const Digit digit{rank_of, bounds.low, bits_left + pass * digit_bits, Count{1} << digit_bits};
      count_digits(records, count, digit, places);
      for (unsigned d = 0, place = 0; d < digit.values; ++d) {
        const unsigned records_of_digit = places[d];
        places[d] = place;
        place += records_of_digit;
      }
      bucket.array = 1 - bucket.array;
      move_by_digit(records, count, digit, places, arrays[bucket.array] + bucket.first);
      records = arrays[bucket.array] + bucket.first;
    }
    if (records != result) __builtin_memcpy((void*)result, records, count * sizeof(T));
    if (bits_left == 0) return;

    const auto sorted_bits = [&](Count i) { return Rank(rank_of(result[i]) - bounds.low) >> bits_left; };
    for (Count i = 0, end = 0; i < count; i = end) {
      for (end = i + 1; end < count && sorted_bits(end) == sorted_bits(i);) ++end;
      if (end - i > 1) sort_alone({bucket.first + i, end - i, 0}, places);
    }
  }

  KILN_INLINE void sort_by_insertion(const T* from, Count count, T* to) const {
    for (Count i = 0; i < count; ++i) {
      const T record = from[i];
      Count place = i;
      for (; place > 0 && rank_of(record) < rank_of(to[place - 1]); --place) to[place] = to[place - 1];
      to[place] = record;
    }
  }

  // Step 1. It leaves the bucket in array 0. Each chunk has its own counters, which keeps the order of equal digits.
  void sort_together(const Bucket bucket) const {
    constexpr Count kMostChunks = 64;
    constexpr Count kBucketBytes = 16 << 10;  // Such a bucket is sorted in the L1 cache.
    const RadixSort self = *this;
    const T* const from = arrays[bucket.array] + bucket.first;
    T* const to = arrays[1 - bucket.array] + bucket.first;
    const Count bytes = bucket.count * sizeof(T);
    const Chunks chunks{bucket.count, larger(divide_up(bucket.count, kMostChunks), kSmallInput)};
    // Calls `body(chunk, first, count)`. A record takes about as long as moving `weight` times its bytes.
    const auto for_each_chunk = [&](Count weight, auto body) {
      for_chunks(chunks, weight * bytes, [=](const Range& range) {
        for (Count c = range.first_chunk; c < range.end_chunk; ++c) {
          body(c, c * chunks.size, smaller(chunks.size, chunks.n - c * chunks.size));
        }
      });
    };

    Bounds of_chunk[kMostChunks];
    for_each_chunk(
        1, [=, &of_chunk](Count c, Count first, Count count) { of_chunk[c] = self.bounds_of(from + first, count); });
    Bounds bounds;
    for (const Bounds& part : of_chunk) {
      bounds = {part.low < bounds.low ? part.low : bounds.low, part.high > bounds.high ? part.high : bounds.high};
    }
    const int bits = bounds.bits();
    // If one digit can take all the bits, no bucket needs sorting. Otherwise there are enough buckets for the threads.
    const int wanted_bits = bits < width_of(chunks.size) - 2 ? bits : larger(width_of(bytes / kBucketBytes), 5);
    const int digit_bits = smaller(smaller(wanted_bits, bits), kMostDigitBits);
    const Digit digit{rank_of, bounds.low, bits - digit_bits, Count{1} << digit_bits};

    const Count stride = larger(digit.values, 8);  // Each chunk's counters have cache lines of their own.
    const HostArray<Count> memory((chunks.count() + 1) * stride + 1);
    Count* const places = memory.data();
    Count* const edges = places + chunks.count() * stride;
    for_each_chunk(
        4, [=](Count c, Count first, Count count) { count_digits(from + first, count, digit, places + c * stride); });
    edges[0] = 0;
    for (Count d = 0; d < digit.values; ++d) {
      Count place = edges[d];
      for (Count c = 0; c < chunks.count(); ++c) {
        const Count records_of_digit = places[c * stride + d];
        places[c * stride + d] = place;
        place += records_of_digit;
      }
      edges[d + 1] = place;
    }
    for_each_chunk(8, [=](Count c, Count first, Count count) {
      move_by_digit(from + first, count, digit, places + c * stride, to);
    });

    if (digit.shift == 0) {
      if (bucket.array == 0)
        for_each_index(bucket.count, 2 * sizeof(T), [=](Count i) { self.arrays[0][bucket.first + i] = to[i]; });
      return;
    }
    const auto part = [=](Count d) {
      return Bucket{bucket.first + edges[d], edges[d + 1] - edges[d], 1 - bucket.array};
    };
    for_chunks({digit.values, 1}, 16 * bytes, [=](const Range& range) {
      for (Count d = range.first; d < range.end; ++d) {
        if (part(d).count <= self.most_for_one_thread) self.sort_alone(part(d), static_cast<unsigned*>(range.buffer));
      }
    });
    for (Count d = 0; d < digit.values; ++d) {
      if (part(d).count > most_for_one_thread) sort_together(part(d));
    }
  }

  T* arrays[2];
  RankOf rank_of;
  Count most_for_one_thread;
};

// Sorts `n` records of type T by `rank_of(record)`. `load` and `store` are as for sort().
template <class T, class Load, class Store, class RankOf>
void radix_sort(Count n, const Load& load, const Store& store, const RankOf& rank_of) {
  const HostArray<T> memory(2 * n);
  T* const sorted = memory.data();
  T* const loaded = sorted + n;
  // A smaller bucket is not worth splitting between threads, and the counters of one thread have 32 bits.
  constexpr Count kFewRecords = larger((64 << 10) / larger(sizeof(T), 8), 1024);
  const Count most_for_one_thread = smaller(larger(n / 128, kFewRecords), Count{1} << 30);
  const RadixSort<T, RankOf> steps{{sorted, loaded}, rank_of, most_for_one_thread};
  for_each_index(n, 2 * sizeof(T), [=](Count i) { loaded[i] = load(i); });
  if (n > 2 * most_for_one_thread) {
    steps.sort_together({0, n, 1});
  } else {
    for_chunks({1, 1}, 0, [=](const Range& range) {
      steps.sort_alone({0, n, 1}, static_cast<unsigned*>(range.buffer));
    });
  }
  for_each_index(n, 2 * sizeof(T), [=](Count i) { store(i, sorted[i]); });
}

}  // namespace kiln::host
