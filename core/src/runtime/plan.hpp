#pragma once

#include "binding/memory_order.hpp"
#include "runtime/request.hpp"

// A built algorithm. Nothing in it changes after it is made.
struct kiln_plan : kiln::core::Counted {
  using Arguments = kiln::core::Arguments;
  using Frame = kiln::core::Frame;

  explicit kiln_plan(const kiln::core::Request& request)
      : algorithm(request.call.algorithm),
        signature(*algorithm, request.operands),
        shapes_(request.shapes),
        memory_order_(request.operands, signature, request.arch() == 0 ? KILN_TARGET_HOST : KILN_TARGET_CUDA) {}

  // These take a caller's arguments, and check them. `run` launches with scratch of its own.
  virtual std::size_t scratch_size(Arguments arguments) const = 0;
  virtual void launch(Arguments arguments, std::span<std::byte> scratch, kiln_stream stream) const = 0;
  virtual void run(Arguments arguments, kiln_stream stream) const = 0;

  // These take a filled frame, which for a child comes from its parent. `check` lets the plugin refuse it.
  void check(const Frame& frame) const;
  virtual std::size_t needed_scratch(const Frame& frame) const = 0;
  virtual void enqueue(Frame& frame, void* scratch, kiln_queue& queue) const = 0;

  const kiln::core::AlgorithmRef algorithm;
  const kiln::core::Signature signature;

 protected:
  void prepare_to_measure(Arguments arguments, Frame& frame) const;
  void prepare_to_launch(Arguments arguments, Frame& frame) const;

 private:
  std::shared_ptr<const kiln::core::Shapes> shapes_;
  kiln::core::MemoryOrder memory_order_;
};

namespace kiln::core {

namespace cuda {
class Device;
}

using PlanRef = Ref<kiln_plan>;

// The ABI promises plugins scratch that is aligned to this.
constexpr std::size_t kScratchAlignment = 256;

// `program` is the cubin or the shared library, and null if the request has no code. `children` has a plan for each of
// the request's.
PlanRef load_cuda_plan(const Request& request, cuda::Device& device, const std::string* program,
                       std::span<const PlanRef> children);
PlanRef load_host_plan(const Request& request, const std::string* program, std::span<const PlanRef> children,
                       int most_threads);

}  // namespace kiln::core
