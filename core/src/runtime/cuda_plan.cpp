#include "base/numbers.hpp"
#include "cuda/module.hpp"
#include "cuda/scratch.hpp"
#include "runtime/plan.hpp"
#include "runtime/services.hpp"

namespace kiln::core {
namespace {

constexpr std::size_t kScratchAlignment = 256;

class CudaPlan final : public kiln_plan {
 public:
  CudaPlan(const Request& request, cuda::Device& device, const std::string& cubin)
      : kiln_plan(request), module_(device, cubin, static_cast<int>(request.get()->arch)) {
    algorithm->call(&kiln_algorithm::create, &kServices, request.get(), &module_, &instance_);
  }
  CudaPlan(const CudaPlan&) = delete;
  CudaPlan& operator=(const CudaPlan&) = delete;
  ~CudaPlan() override { algorithm->destroy(instance_); }

  std::size_t scratch_size(Arguments arguments) const override {
    Frame frame;
    prepare_to_measure(arguments, frame);
    return with_slack(needed(frame));
  }

  void launch(Arguments arguments, std::span<std::byte> scratch, kiln_stream stream) const override {
    Frame frame;
    prepare_to_launch(arguments, frame);
    const std::size_t bytes = with_slack(needed(frame));
    const std::size_t given = scratch.data() != nullptr ? scratch.size() : 0;
    if (given < bytes)
      fail(KILN_ERROR_SCRATCH, "this launch needs {} bytes of scratch, and was given {}", bytes, given);
    const cuda::ContextScope context(module_.device, static_cast<CUstream>(stream));
    enqueue(frame, round_up(cuda::device_address(scratch.data()), kScratchAlignment), static_cast<CUstream>(stream));
  }

  void run(Arguments arguments, kiln_stream any_stream) const override {
    auto* const stream = static_cast<CUstream>(any_stream);
    Frame frame;
    prepare_to_launch(arguments, frame);
    const cuda::ContextScope context(module_.device, stream);
    // Scratch is taken first, so a call that fails for lack of it has enqueued nothing and can be repeated.
    const cuda::Scratch scratch(module_.device, needed(frame), stream);
    keep_if_captured(stream);
    enqueue(frame, scratch.address(), stream);
  }

 private:
  // Room to align the caller's scratch.
  static std::size_t with_slack(std::size_t bytes) { return bytes == 0 ? 0 : bytes + kScratchAlignment - 1; }

  std::size_t needed(const Frame& frame) const {
    std::size_t bytes = 0;
    algorithm->call(&kiln_algorithm::scratch_size, &kServices, instance_, frame.arguments.data(), &bytes);
    return bytes;
  }

  void enqueue(const Frame& frame, CUdeviceptr scratch, CUstream stream) const {
    kiln_queue queue{module_, stream};
    algorithm->call(&kiln_algorithm::launch, &kServices, instance_, frame.arguments.data(),
                    reinterpret_cast<void*>(scratch), &queue);
  }

  // A graph refers to the kernels, and a one-shot caller holds no plan. So a plan that is captured is never freed.
  void keep_if_captured(CUstream stream) const {
    if (stream == nullptr) return;  // The legacy stream cannot be captured.
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    module_.device.driver.cuStreamIsCapturing(stream, &status);
    if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE) intrusive_ptr_add_ref(this);
  }

  kiln_module module_;
  void* instance_ = nullptr;
};

}  // namespace

PlanRef load_cuda_plan(const Request& request, cuda::Device& device, const std::string& cubin) {
  const cuda::RelaxedCapture relaxed(device.driver);
  const cuda::ContextScope context(device);
  return new CudaPlan(request, device, cubin);
}

}  // namespace kiln::core
