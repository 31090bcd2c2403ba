#pragma once

#include "cuda/device.hpp"

namespace kiln::core {

// Runs a driver call in a context of the target's device.
template <class Call>
void on_device(kiln_target target, kiln_stream stream, const char* action, Call&& call) {
  cuda::Device& device = cuda::Device::get(target.device);
  const cuda::ContextScope context(device, static_cast<CUstream>(stream));
  device.driver.check(call(device.driver, static_cast<CUstream>(stream)), action);
}

}  // namespace kiln::core
