#include "base/numbers.hpp"
#include "cuda/scratch.hpp"
#include "runtime/instance.hpp"
#include "runtime/services.hpp"

namespace kiln::core {
namespace {

class CudaPlan final : public kiln_plan {
 public:
  CudaPlan(const Request& request, kiln_module module)
      : kiln_plan(request),
        device_(*module.device),
        module_(std::move(module)),
        instance_(request, kServices, module_) {}

  std::size_t scratch_size(Arguments arguments) const override {
    Frame frame;
    prepare_to_measure(arguments, frame);
    return with_slack(needed_scratch(frame));
  }

  void launch(Arguments arguments, std::span<std::byte> scratch, kiln_stream any_stream) const override {
    auto* const stream = static_cast<CUstream>(any_stream);
    Frame frame;
    prepare_to_launch(arguments, frame);
    const std::size_t bytes = with_slack(needed_scratch(frame));
    const std::size_t given = scratch.data() != nullptr ? scratch.size() : 0;
    if (given < bytes)
      fail(KILN_ERROR_SCRATCH, "this launch needs {} bytes of scratch, and was given {}", bytes, given);
    const cuda::ContextScope context(device_, stream);
    enqueue_on(stream, frame, round_up(cuda::device_address(scratch.data()), kScratchAlignment));
  }

  void run(Arguments arguments, kiln_stream any_stream) const override {
    auto* const stream = static_cast<CUstream>(any_stream);
    Frame frame;
    prepare_to_launch(arguments, frame);
    const cuda::ContextScope context(device_, stream);
    // Scratch is taken first, so a call that fails for lack of it has enqueued nothing and can be repeated.
    const cuda::Scratch scratch(device_, needed_scratch(frame), stream);
    keep_if_captured(stream);
    enqueue_on(stream, frame, scratch.address());
  }

  std::size_t needed_scratch(const Frame& frame) const override { return instance_.scratch_size(frame); }
  void enqueue(Frame& frame, void* scratch, kiln_queue& queue) const override {
    instance_.launch(frame, scratch, queue);
  }

 private:
  // Room to align the caller's scratch.
  static std::size_t with_slack(std::size_t bytes) { return bytes == 0 ? 0 : bytes + kScratchAlignment - 1; }

  void enqueue_on(CUstream stream, Frame& frame, CUdeviceptr scratch) const {
    cuda::Queue gpu(device_.driver, stream);
    kiln_queue queue{&gpu};
    enqueue(frame, reinterpret_cast<void*>(scratch), queue);
  }

  // A graph refers to the kernels, and a one-shot caller holds no plan. So a plan that is captured is never freed.
  void keep_if_captured(CUstream stream) const {
    if (stream == nullptr) return;  // The legacy stream cannot be captured.
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    device_.driver.cuStreamIsCapturing(stream, &status);
    if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE) intrusive_ptr_add_ref(this);
  }

  cuda::Device& device_;
  kiln_module module_;
  Instance instance_;
};

}  // namespace

PlanRef load_cuda_plan(const Request& request, cuda::Device& device, const std::string* program,
                       std::span<const PlanRef> children) {
  const cuda::RelaxedCapture relaxed(device.driver);
  const cuda::ContextScope context(device);
  kiln_module module(request, children);
  module.device = &device;
  if (program != nullptr) module.kernels = std::make_unique<cuda::Module>(device, *program, request.arch());
  return new CudaPlan(request, std::move(module));
}

}  // namespace kiln::core
