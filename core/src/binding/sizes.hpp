// The values of a call's sizes, some of which follow from the lengths of its arrays. These allocate only to fail.
#pragma once

#include "binding/argument.hpp"

namespace kiln::core {

std::int64_t checked_size(std::int64_t size);

// The value of the SIZE parameter `index`, its bound if it lies on the device, or -1 if it is absent.
std::int64_t size_in_call(const Algorithm& algorithm, int index, Arguments arguments);

// The extent of a parameter, in a call whose arguments have the form that kernels take.
inline std::optional<std::int64_t> extent_in_frame(const Extent& extent, std::span<const kiln_argument> filled) {
  return extent.items([&](int size) { return *static_cast<const std::int64_t*>(filled[size].data); });
}

// An inferred size comes from some of the arrays. It must not leave items unread in another input whose extent it is
// part of, as where equal segments do not divide their input.
void check_all_is_read(const Algorithm& algorithm, int size, Arguments arguments,
                       std::span<const kiln_argument> filled);

}  // namespace kiln::core
