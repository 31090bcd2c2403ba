#include <cub/device/device_segmented_reduce.cuh>
#include <cub/version.cuh>

#include "items.cuh"
#include "segmented.hpp"

namespace peer {

bool segmented_reduce_takes_hints() { return CUB_VERSION >= 300600; }

void segmented_reduce(Temporary& t, Item item, const void* in, void* out, std::int64_t segments,
                      const std::int64_t* offsets, [[maybe_unused]] std::size_t longest) {
  with_usual_type(item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
#if CUB_VERSION >= 300600
    // The entry that NVIDIA's run-time layer calls. CUB's public one passes no hint.
    cub::detail::segmented_reduce::dispatch(t.memory, t.bytes, static_cast<const T*>(in), static_cast<T*>(out),
                                            segments, offsets, offsets + 1, Add{}, T{}, longest, t.stream);
#else
    cub::DeviceSegmentedReduce::Reduce(t.memory, t.bytes, static_cast<const T*>(in), static_cast<T*>(out), segments, offsets,
                                       offsets + 1, Add{}, T{}, t.stream);
#endif
  });
}

}  // namespace peer
