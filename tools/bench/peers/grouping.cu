#include <algorithm>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cuda/std/functional>

#include "grouping.hpp"

namespace peer {
namespace {

// The temporary memory holds the sorted keys, the sorted values, and then what the two steps need in turn.
template <class Sort>
void group_by(Temporary& t, const Grouping& g, Sort sort) {
  constexpr std::size_t kAlignment = 256;
  const std::size_t column_bytes = (g.n * sizeof(std::uint32_t) + kAlignment - 1) / kAlignment * kAlignment;
  const auto part = [&](int index) { return t.memory ? static_cast<char*>(t.memory) + index * column_bytes : nullptr; };
  auto* keys = reinterpret_cast<std::uint32_t*>(part(0));
  auto* values = reinterpret_cast<std::uint32_t*>(part(1));

  // Each call sets its size if the memory is null, and otherwise only reads it.
  std::size_t sort_bytes = t.memory ? t.bytes - 2 * column_bytes : 0;
  std::size_t fold_bytes = sort_bytes;
  sort(part(2), sort_bytes, keys, values);
  cub::DeviceReduce::ReduceByKey(part(2), fold_bytes, keys, g.keys_out, values, g.values_out, g.count_out,
                                 cuda::std::plus<>{}, g.n, t.stream);
  t.bytes = 2 * column_bytes + std::max(sort_bytes, fold_bytes);
}

}  // namespace

void run_length_encode(Temporary& t, const Grouping& g) {
  cub::DeviceRunLengthEncode::Encode(t.memory, t.bytes, g.keys_in, g.keys_out, g.values_out, g.count_out, g.n,
                                     t.stream);
}

void group_by_merge_sort(Temporary& t, const Grouping& g) {
  group_by(t, g, [&](void* memory, std::size_t& bytes, std::uint32_t* keys, std::uint32_t* values) {
    cub::DeviceMergeSort::SortPairsCopy(memory, bytes, g.keys_in, g.values_in, keys, values, g.n, cuda::std::less<>{},
                                        t.stream);
  });
}

void group_by_radix_sort(Temporary& t, const Grouping& g) {
  group_by(t, g, [&](void* memory, std::size_t& bytes, std::uint32_t* keys, std::uint32_t* values) {
    cub::DeviceRadixSort::SortPairs(memory, bytes, g.keys_in, keys, g.values_in, values, g.n, 0, 32, t.stream);
  });
}

}  // namespace peer
