#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>

#include "basic.hpp"
#include "items.cuh"

namespace peer {
namespace {

struct Bump {
  template <class T>
  __device__ void operator()(T& x) const {
    if constexpr (cuda::std::is_arithmetic_v<T>) {
      x += 1;
    } else {
      for (auto& word : x.w) word += 1;
    }
  }
};

struct Twice {
  template <class T>
  __device__ T operator()(const T& x) const {
    return Add{}(x, x);
  }
};

}  // namespace

void reduce(Temporary& t, Item item, const void* in, void* out, std::uint32_t n) {
  with_any_type(item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
    cub::DeviceReduce::Reduce(t.memory, t.bytes, static_cast<const T*>(in), static_cast<T*>(out), n, Add{}, T{},
                              t.stream);
  });
}

void scan(Temporary& t, Item item, const void* in, void* out, std::uint32_t n) {
  with_any_type(item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
    cub::DeviceScan::InclusiveScan(t.memory, t.bytes, static_cast<const T*>(in), static_cast<T*>(out), Add{}, n,
                                   t.stream);
  });
}

void transform(Temporary& t, Item item, const void* in, const void* in2, void* out, std::uint32_t n) {
  if (t.memory == nullptr) return;
  with_any_type(item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
    const auto* a = static_cast<const T*>(in);
    if (in2 == nullptr) {
      cub::DeviceTransform::Transform(a, static_cast<T*>(out), n, Twice{}, t.stream);
    } else {
      cub::DeviceTransform::Transform(cuda::std::tuple(a, static_cast<const T*>(in2)), static_cast<T*>(out), n, Add{},
                                      t.stream);
    }
  });
}

void for_each(Temporary& t, Item item, void* items, std::uint32_t n) {
  with_any_type(item, [&](auto* type) {
    cub::DeviceFor::ForEachN(t.memory, t.bytes, static_cast<decltype(type)>(items), n, Bump{}, t.stream);
  });
}

}  // namespace peer
