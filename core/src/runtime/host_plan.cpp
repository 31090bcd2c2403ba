#include "host/library.hpp"
#include "runtime/plan.hpp"

namespace kiln::core {
namespace {

// A host variant allocates for itself, so it takes no scratch.
class HostPlan final : public kiln_plan {
 public:
  HostPlan(const Request& request, const std::string& library) : kiln_plan(request), library_(library) {}

  std::size_t scratch_size(Arguments arguments) const override {
    Frame frame;
    prepare_to_measure(arguments, frame);
    return 0;
  }

  void launch(Arguments arguments, std::span<std::byte> /*scratch*/, kiln_stream stream) const override {
    run(arguments, stream);
  }

  void run(Arguments arguments, kiln_stream /*stream*/) const override {
    Frame frame;
    prepare_to_launch(arguments, frame);
    std::array<void*, KILN_MAX_PARAMETERS> addresses{};
    for (std::size_t i = 0; i < algorithm->parameters.size(); ++i)
      addresses[i] = const_cast<void*>(frame.arguments[i].data);
    if (jit::Fault fault{}; !library_.entry(addresses.data(), &fault)) {
      fail(KILN_ERROR_FAULT, "{}:{}: {}: check failed: {}", fault.file, fault.line, fault.function, fault.what);
    }
  }

 private:
  host::Library library_;
};

}  // namespace

PlanRef load_host_plan(const Request& request, const std::string& library) { return new HostPlan(request, library); }

}  // namespace kiln::core
