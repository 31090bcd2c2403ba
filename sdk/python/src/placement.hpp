// Where one call runs: the device of its arrays, and the stream that the caller or their library works on.
#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <string>
#include <vector>

#include "attribute.hpp"
#include "kiln/c/memory.h"

namespace kiln::python {

// A device is a GPU's ordinal, KILN_CURRENT_DEVICE for an empty array on no particular GPU, or this.
constexpr int kHost = -2;

// An array that a Python operator reads or writes through its state.
struct CapturedArray {
  nb::object array;
  nb::object captures;  // of that operator
  std::size_t offset;   // in its state
  kiln_arg arg;
  std::optional<Iterator> view;  // what `arg` borrows, if the array is not contiguous
};

class Placement {
 public:
  // For reading arrays outside a call, when nothing is launched.
  Placement() {}  // NOLINT(modernize-use-equals-default): see Array
  // For a call. `stream` is the caller's choice, or null or None.
  explicit Placement(nb::handle stream);

  // Notes the device of one more array, and refuses a second device.
  void add(int device) {
    if (device_ != device) add_other(device);
  }

  // Notes a stream that may hold work on an array. The first one is the call's own.
  void follow(std::uintptr_t address);

  // Whether to ask this library for its current stream: once for a run of its arrays.
  bool meets(const void* library) { return std::exchange(library_, library) != library; }

  // Holds the owner of memory whose allocator knows nothing of the call's stream, until the work is done.
  void hold(nb::handle owner) { held_.push_back(nb::borrow(owner)); }

  kiln_target target() const {
    if (device_ == kHost) return kiln_target_host();
    return {KILN_TARGET_CUDA, device_.value_or(KILN_CURRENT_DEVICE), 0};
  }
  kiln_stream stream() const { return stream_.value_or(nullptr); }

  // Calls `launch()` without the GIL, after the work on the arrays' other streams. Those then wait for it in turn,
  // since their allocators would otherwise reuse an array that is freed while the work is still queued.
  template <class Launch>
  kiln_status in_order(Launch&& launch) {
    settle_streams();
    kiln_status status = KILN_OK;
    {
      const nb::gil_scoped_release unlocked;
      for (kiln_stream other : others_) check(kiln_stream_wait(target(), stream(), other));
      status = launch();
      for (kiln_stream other : others_) check(kiln_stream_wait(target(), other, stream()));
    }
    if (!held_.empty() && status == KILN_OK) release_when_done();
    return status;
  }

  const bool launches = false;
  bool has_tensors = false;           // whether any of the arrays is PyTorch's
  std::optional<bool> in_dual_level;  // PyTorch's answer, once it has been asked
  boost::container::small_vector<CapturedArray, 4> captured;

 private:
  void add_other(int device);
  void settle_streams();
  void release_when_done();

  bool chosen_ = false;
  std::optional<int> device_;
  std::optional<kiln_stream> stream_;
  std::vector<kiln_stream> others_;
  const void* library_ = nullptr;
  std::vector<nb::object> held_;
};

}  // namespace kiln::python
