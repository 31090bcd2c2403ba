#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>
#include <cub/version.cuh>
#if CUB_VERSION >= 300600
#include <cub/device/device_segmented_scan.cuh>
#endif

#include "items.cuh"
#include "segmented_scan.hpp"

namespace peer {
namespace {

struct RowOf {
  __host__ __device__ std::uint32_t operator()(std::uint32_t i) const { return i / length; }

  std::uint32_t length;
};

// Calls `body(in, out, op)` with typed pointers. Numbers get CUB's own operator, for which it is tuned.
template <class Body>
void with_sum(Item item, const void* in, void* out, Body body) {
  with_type<Item::u8, Item::u32, Item::u64, Item::s24>(item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
    using Sum = std::conditional_t<std::is_arithmetic_v<T>, cuda::std::plus<>, Add>;
    body(static_cast<const T*>(in), static_cast<T*>(out), Sum{});
  });
}

template <class Keys>
void sum_by_key(Temporary& t, Item item, Keys keys, const void* in, void* out, std::uint32_t n) {
  with_sum(item, in, out, [&](auto* from, auto* to, auto sum) {
    cub::DeviceScan::InclusiveScanByKey(t.memory, t.bytes, keys, from, to, sum, n, cuda::std::equal_to<>{}, t.stream);
  });
}

}  // namespace

void scan_by_key(Temporary& t, Item item, const std::uint32_t* keys, const void* in, void* out, std::uint32_t n) {
  sum_by_key(t, item, keys, in, out, n);
}

void scan_rows(Temporary& t, Item item, const void* in, void* out, std::uint32_t n, std::uint32_t length) {
  sum_by_key(t, item, thrust::make_transform_iterator(thrust::counting_iterator<std::uint32_t>(0), RowOf{length}), in,
             out, n);
}

#if CUB_VERSION >= 300600

bool has_segmented_scan() { return true; }

void segmented_scan(Temporary& t, Item item, const void* in, void* out, std::int64_t segments,
                    const std::int64_t* offsets) {
  with_sum(item, in, out, [&](auto* from, auto* to, auto sum) {
    cub::DeviceSegmentedScan::InclusiveSegmentedScan(t.memory, t.bytes, from, to, offsets, offsets + 1, segments, sum,
                                                     t.stream);
  });
}

#else

bool has_segmented_scan() { return false; }

void segmented_scan(Temporary&, Item, const void*, void*, std::int64_t, const std::int64_t*) {
  throw std::logic_error("this CUB has no segmented scan");
}

#endif

}  // namespace peer
