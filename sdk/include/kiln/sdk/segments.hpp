// The checks of an algorithm that writes each item of its segments. It names them by the parameters `n`, `segments`,
// `begin`, `end`, `length` and `stride`. kiln/device/segments.hpp has the checks for counts that lie on the device.
#pragma once

#include "kiln/sdk/build.hpp"

namespace kiln {

// For `describe`: refuses a call that names its segments in no way, or in two.
inline void check_segment_parameters(const Shapes& shapes) {
  const auto given = [&](const char* parameter) { return shapes[parameter].present != 0; };
  if (given("begin") != given("end") || given("begin") == given("length") || (given("stride") && !given("length"))) {
    throw Error(KILN_ERROR_ARGUMENT, "give either 'begin' and 'end', or else 'length' and perhaps 'stride'");
  }
}

// For `check`. `length` and `stride` are -1 where they were left out. A count on the device is checked where it is
// read, so its bound need not meet these conditions.
template <class Segments>
void check_segment_sizes(Count n, const Segments& segments, Count length, Count stride) {
  if (stride == 0 || (stride > 0 && !segments.on_device() && segments % stride != 0)) {
    throw Error(KILN_ERROR_ARGUMENT, "parameter 'stride': it must be positive and divide 'segments'");
  }
  if (length > 0 && !segments.on_device() && segments > n / length) {
    throw Error(KILN_ERROR_ARGUMENT, "'segments' times 'length' exceeds 'n'");
  }
}

}  // namespace kiln
