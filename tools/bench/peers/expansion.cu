#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cub/device/device_copy.cuh>
#include <cub/device/device_for.cuh>
#include <cub/device/device_scan.cuh>

#include "expansion.hpp"
#include "items.cuh"

namespace peer {
namespace {

template <class T>
struct Runs {
  __host__ __device__ int end(int i) const { return i + 1 < n ? offsets[i + 1] : total; }

  const T* in;
  const int* offsets;
  T* out;
  int n;
  int total;
};

template <class T>
struct Source : Runs<T> {
  __host__ __device__ thrust::constant_iterator<T> operator()(int i) const {
    return thrust::constant_iterator<T>(this->in[i]);
  }
};
template <class T>
struct Destination : Runs<T> {
  __host__ __device__ T* operator()(int i) const { return this->out + this->offsets[i]; }
};
template <class T>
struct Length : Runs<T> {
  __host__ __device__ unsigned operator()(int i) const { return this->end(i) - this->offsets[i]; }
};

template <class T>
struct WriteCopy : Runs<T> {
  __device__ void operator()(int copy) const {
    int item = 0;
    for (int range = this->n; range > 1; range -= range / 2) {
      if (this->offsets[item + range / 2] <= copy) item += range / 2;
    }
    this->out[copy] = this->in[item];
  }
};

template <class T>
struct WriteItem : Runs<T> {
  __device__ void operator()(int i) const {
    const int first = this->offsets[i];
    const int end = this->end(i);
    if (first == end) return;
    const T item = this->in[i];
    for (int copy = first; copy < end; ++copy) this->out[copy] = item;
  }
};

// The temporary memory holds the offsets, and then what the scan and `write(memory, bytes, runs)` need in turn.
template <class Write>
void expand(Temporary& t, const Expansion& e, Write write) {
  constexpr std::size_t kAlignment = 256;
  const std::size_t offset_bytes = (e.n * sizeof(int) + kAlignment - 1) / kAlignment * kAlignment;
  auto* const offsets = static_cast<int*>(t.memory);
  void* const rest = t.memory ? static_cast<char*>(t.memory) + offset_bytes : nullptr;
  std::size_t scan_bytes = t.memory ? t.bytes - offset_bytes : 0;
  std::size_t write_bytes = scan_bytes;

  const auto scan = [&](auto* counts) {
    cub::DeviceScan::ExclusiveSum(rest, scan_bytes, counts, offsets, e.n, t.stream);
  };
  e.wide_counts ? scan(static_cast<const std::int64_t*>(e.counts)) : scan(static_cast<const int*>(e.counts));
  with_type<Item::u8, Item::u32, Item::u64, Item::s24>(e.item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
    write(rest, write_bytes, Runs<T>{static_cast<const T*>(e.in), offsets, static_cast<T*>(e.out), e.n, e.total});
  });
  t.bytes = offset_bytes + std::max(scan_bytes, write_bytes);
}

template <template <class> class Function, class T>
Function<T> over(const Runs<T>& runs) {
  return {runs};
}

}  // namespace

void expand_by_batched_copy(Temporary& t, const Expansion& e) {
  expand(t, e, [&](void* memory, std::size_t& bytes, auto runs) {
    const auto each = [](auto f) { return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), f); };
    cub::DeviceCopy::Batched(memory, bytes, each(over<Source>(runs)), each(over<Destination>(runs)),
                             each(over<Length>(runs)), e.n, t.stream);
  });
}

void expand_by_search(Temporary& t, const Expansion& e) {
  expand(t, e, [&](void* memory, std::size_t& bytes, auto runs) {
    cub::DeviceFor::Bulk(memory, bytes, e.total, over<WriteCopy>(runs), t.stream);
  });
}

void expand_by_item(Temporary& t, const Expansion& e) {
  expand(t, e, [&](void* memory, std::size_t& bytes, auto runs) {
    cub::DeviceFor::Bulk(memory, bytes, e.n, over<WriteItem>(runs), t.stream);
  });
}

}  // namespace peer
