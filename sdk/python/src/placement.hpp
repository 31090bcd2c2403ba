// Where one call runs: the device of its arrays, and the stream that the caller or their library works on.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "kiln/c/memory.h"
#include "python.hpp"

namespace kiln::python {

// A device is a GPU's ordinal, KILN_CURRENT_DEVICE for an empty array on no particular GPU, or this.
constexpr int kHost = -2;

class Placement {
 public:
  explicit Placement(nb::handle stream = {}) : chosen_(stream.is_valid() && !stream.is_none()) {
    if (chosen_) follow(address_of(stream));
  }

  void add(int device) {
    const bool vague = device_ == KILN_CURRENT_DEVICE || device == KILN_CURRENT_DEVICE;
    if (device_ && device_ != device && (!vague || device_ == kHost || device == kHost)) {
      fail(KILN_ERROR_ARGUMENT, "it uses memory of {}, and the rest of the call uses {}", name(device), name(*device_));
    }
    device_ = std::max(device_.value_or(kHost), device);
  }

  // Notes a stream that may hold work on an array. The first one is the call's own.
  void follow(std::uintptr_t address) {
    constexpr std::uintptr_t kLegacy = 1;
    auto* const stream = reinterpret_cast<kiln_stream>(address == kLegacy ? 0 : address);
    if (!stream_) stream_ = stream;
    if (stream != stream_ && std::ranges::count(others_, stream) == 0) others_.push_back(stream);
  }

  // Whether to ask this library for its current stream: once for a run of its arrays.
  bool meets(const void* library) { return std::exchange(library_, library) != library; }

  // Holds an object that no argument is sure to keep alive while the GIL is released.
  void keep(nb::handle object) { kept_.push_back(nb::borrow(object)); }

  kiln_target target() const {
    if (device_ == kHost) return kiln_target_host();
    return {KILN_TARGET_CUDA, device_.value_or(KILN_CURRENT_DEVICE), 0};
  }
  kiln_stream stream() const { return stream_.value_or(nullptr); }

  // Runs `launch` after the work on the arrays' other streams. Unless the caller chose the stream, and so knows where
  // the results arrive, those streams then wait for it in turn.
  template <class Launch>
  kiln_status in_order(Launch&& launch) const {
    for (kiln_stream other : others_) check(kiln_stream_wait(target(), stream(), other));
    const kiln_status status = launch();
    if (status != KILN_OK || chosen_) return status;
    for (kiln_stream other : others_) check(kiln_stream_wait(target(), other, stream()));
    return status;
  }

  static std::string name(int device) {
    if (device == kHost) return "the host";
    return device == KILN_CURRENT_DEVICE ? "a GPU" : fmt::format("GPU {}", device);
  }

 private:
  static std::uintptr_t address_of(nb::handle stream);

  bool chosen_;
  std::optional<int> device_;
  std::optional<kiln_stream> stream_;
  std::vector<kiln_stream> others_;
  const void* library_ = nullptr;
  std::vector<nb::object> kept_;
};

}  // namespace kiln::python
