#pragma once

#include "binding/signature.hpp"
#include "runtime/request.hpp"

// A built algorithm. Nothing in it changes after it is made.
struct kiln_plan : kiln::core::Counted {
  using Arguments = kiln::core::Arguments;
  using Frame = kiln::core::Frame;

  explicit kiln_plan(const kiln::core::Request& request)
      : algorithm(request.algorithm), signature_(*algorithm, request.operands) {}

  virtual std::size_t scratch_size(Arguments arguments) const = 0;
  virtual void launch(Arguments arguments, std::span<std::byte> scratch, kiln_stream stream) const = 0;

  // Launches with scratch of its own.
  virtual void run(Arguments arguments, kiln_stream stream) const = 0;

  const std::shared_ptr<const kiln::core::Algorithm> algorithm;

 protected:
  void prepare_to_measure(Arguments arguments, Frame& frame) const;
  void prepare_to_launch(Arguments arguments, Frame& frame) const;

 private:
  kiln::core::Signature signature_;
};

namespace kiln::core {

namespace cuda {
class Device;
}

using PlanRef = Ref<kiln_plan>;

PlanRef load_cuda_plan(const Request& request, cuda::Device& device, const std::string& cubin);
PlanRef load_host_plan(const Request& request, const std::string& library);

}  // namespace kiln::core
