#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cub/version.cuh>

#include "compaction.hpp"
#include "items.cuh"

namespace peer {
namespace {

// An older CUB does not compile ReduceByKey for wider ones.
constexpr std::size_t kWidestKey = CUB_VERSION >= 300600 ? 256 : 100;

struct NotZero {
  template <class T>
  __device__ bool operator()(const T& x) const {
    return first_word(x) != 0;
  }
};

// Calls `body` with typed keys and values, in and out.
template <class Body>
void with_arrays(const Compaction& c, Body body) {
  with_usual_type(c.item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
    body(static_cast<const T*>(c.keys_in), static_cast<T*>(c.keys_out), static_cast<const std::uint32_t*>(c.values_in),
         static_cast<std::uint32_t*>(c.values_out));
  });
}

}  // namespace

void unique(Temporary& t, const Compaction& c) {
  with_arrays(c, [&](auto in, auto out, auto values_in, auto values_out) {
    if (values_in == nullptr) {
      cub::DeviceSelect::Unique(t.memory, t.bytes, in, out, c.count_out, c.n, t.stream);
    } else {
      cub::DeviceSelect::UniqueByKey(t.memory, t.bytes, in, values_in, out, values_out, c.count_out, c.n, t.stream);
    }
  });
}

void select(Temporary& t, const Compaction& c) {
  with_arrays(c, [&](auto in, auto out, auto, auto) {
    cub::DeviceSelect::If(t.memory, t.bytes, in, out, c.count_out, c.n, NotZero{}, t.stream);
  });
}

void select_by_mask(Temporary& t, const Compaction& c, const bool* mask) {
  cub::DeviceSelect::Flagged(t.memory, t.bytes, static_cast<const std::uint32_t*>(c.keys_in), mask,
                             static_cast<std::uint32_t*>(c.keys_out), c.count_out, c.n, t.stream);
}

std::size_t widest_key_to_reduce_by() { return kWidestKey; }

void reduce_by_key(Temporary& t, const Compaction& c) {
  with_arrays(c, [&](auto in, auto out, auto values_in, auto values_out) {
    if constexpr (sizeof *in <= kWidestKey) {
      cub::DeviceReduce::ReduceByKey(t.memory, t.bytes, in, out, values_in, values_out, c.count_out, Add{}, c.n,
                                     t.stream);
    }
  });
}

}  // namespace peer
