// A plugin's own part of a plan, and what the handles that it is given point to.
#pragma once

#include "cuda/queue.hpp"
#include "runtime/plan.hpp"

struct kiln_child {
  kiln::core::ChildCall call;
  kiln::core::PlanRef plan;
};

struct kiln_module {
  kiln_module(const kiln::core::Request& request, std::span<const kiln::core::PlanRef> plans) {
    for (std::size_t i = 0; i < plans.size(); ++i) children.push_back({request.children[i], plans[i]});
  }

  std::vector<kiln_child> children;
  kiln::core::cuda::Device* device = nullptr;         // null on the host target
  std::unique_ptr<kiln::core::cuda::Module> kernels;  // null if the recipe names no source
};

struct kiln_queue {
  kiln::core::cuda::Queue* gpu = nullptr;  // null on the host target, where work is done as it is enqueued
};

namespace kiln::core {

// What the plugin's `create` made. The module must outlive it.
class Instance {
 public:
  Instance(const Request& request, const kiln_services& services, kiln_module& module)
      : algorithm_(*request.call.algorithm), services_(services) {
    algorithm_.call(&kiln_algorithm::create, &services_, request.get(), &module, &instance_);
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() { algorithm_.destroy(instance_); }

  std::size_t scratch_size(const Frame& frame) const {
    std::size_t bytes = 0;
    algorithm_.call(&kiln_algorithm::scratch_size, &services_, instance_, frame.arguments.data(), &bytes);
    return bytes;
  }

  void launch(const Frame& frame, void* scratch, kiln_queue& queue) const {
    algorithm_.call(&kiln_algorithm::launch, &services_, instance_, frame.arguments.data(), scratch, &queue);
  }

 private:
  const Algorithm& algorithm_;
  const kiln_services& services_;
  void* instance_ = nullptr;
};

}  // namespace kiln::core
