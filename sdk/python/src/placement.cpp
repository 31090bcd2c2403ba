#include "placement.hpp"

#include <functional>

#include "torch.hpp"

namespace kiln::python {
namespace {

const Attribute kCudaStream("cuda_stream"), kPtr("ptr");

std::string name_of(int device) {
  if (device == kHost) return "the host";
  return device == KILN_CURRENT_DEVICE ? "a GPU" : fmt::format("GPU {}", device);
}

std::uintptr_t address_of(nb::handle stream) {
  nb::object address = nb::borrow(stream);
  if (!PyLong_Check(stream.ptr())) address = kCudaStream.or_none(stream);
  if (address.is_none()) address = kPtr.or_none(stream);
  if (address.is_none() && nb::hasattr(stream, "__cuda_stream__")) address = stream.attr("__cuda_stream__")()[1];
  if (std::uintptr_t number = 0; nb::try_cast(address, number)) return number;
  fail(KILN_ERROR_TYPE, "stream needs a CUDA stream or its handle, and was given {}", nb::repr(stream).c_str());
}

}  // namespace

Placement::Placement(nb::handle stream) : launches(true), chosen_(!absent(stream)) {
  if (chosen_) follow(address_of(stream));
}

void Placement::add_other(int device) {
  const bool vague = device_ == KILN_CURRENT_DEVICE || device == KILN_CURRENT_DEVICE;
  if (device_ && (!vague || device_ == kHost || device == kHost)) {
    fail(KILN_ERROR_ARGUMENT, "it uses memory of {}, and the rest of the call uses {}", name_of(device),
         name_of(*device_));
  }
  device_ = std::max(device_.value_or(kHost), device);
}

void Placement::follow(std::uintptr_t address) {
  constexpr std::uintptr_t kLegacy = 1;
  auto* const stream = reinterpret_cast<kiln_stream>(address == kLegacy ? 0 : address);
  if (!stream_) stream_ = stream;
  if (stream != stream_ && std::ranges::count(others_, stream) == 0) others_.push_back(stream);
}

// While a graph is being captured, the call belongs in it. Streams outside the capture then have no part in its order.
void Placement::settle_streams() {
  if (device_ == kHost) return;
  const auto is_captured = [&](kiln_stream stream) {
    int captured = 0;
    check(kiln_stream_is_captured(target(), stream, &captured));
    return captured != 0;
  };
  // torch.cuda.graph() captures PyTorch's current stream, whichever library the arrays come from. A tensor has added it
  // already.
  kiln_stream of_torch = has_tensors ? nullptr : torch::current_stream(target().device);
  if (of_torch != nullptr && of_torch != stream() && is_captured(of_torch)) {
    follow(reinterpret_cast<std::uintptr_t>(of_torch));
  }
  if (others_.empty()) return;

  const bool own_is_captured = is_captured(stream());
  if (!own_is_captured && std::ranges::none_of(others_, is_captured)) return;
  std::erase_if(others_, std::not_fn(is_captured));
  if (!own_is_captured && !chosen_) {
    stream_ = others_.back();
    others_.pop_back();
  }
}

void Placement::release_when_done() {
  kiln_event* event = nullptr;
  check(kiln_event_record(target(), stream(), &event));
  if (event == nullptr) return;
  nb::list owners;
  for (const nb::object& owner : held_) owners.append(owner);
  const nb::object wait =
      nb::cpp_function([event] { kiln_event_finish(event); }, nb::call_guard<nb::gil_scoped_release>());
  package_function("kiln._memory", "hold_until")(wait, owners);
}

}  // namespace kiln::python
