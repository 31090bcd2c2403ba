// Plays the driver's part in a plugin's `create` and `launch`, and checks what the plugin asks of it against the cubin.
#include "rehearsal/rehearsal.hpp"

#include <algorithm>
#include <cstring>

#include "base/sized.hpp"
#include "cuda/architecture.hpp"
#include "cuda/cubin.hpp"
#include "record/record.hpp"
#include "rehearsal/argument_types.hpp"
#include "runtime/instance.hpp"
#include "runtime/services.hpp"

namespace kiln::core {
namespace {

// What the plugin is told that the GPU holds at once, which is typical of a large card.
constexpr std::uint32_t kResidentBlocks = 256;

// The address of the scratch. No size is this large, so an argument that points into the scratch can be recognised.
constexpr std::uintptr_t kScratch = std::uintptr_t{0x5c} << 52;

// The plugin's handles to the module and the queue both point to this, and its handle to a kernel points into `listed`.
struct Stage : kiln_module, kiln_queue {
  Stage(const Request& request, std::span<const PlanRef> plans, std::vector<cuda::KernelResources> in_cubin)
      : kiln_module(request, plans), arch(request.arch()), listed(std::move(in_cubin)) {}

  const cuda::KernelResources& find(const char* name) const {
    const auto found = std::ranges::find(listed, name, &cuda::KernelResources::name);
    if (found == listed.end()) fail(KILN_ERROR_PLUGIN, "its source has no extern \"C\" kernel named {}", name);
    return *found;
  }

  void launch(const cuda::KernelResources& kernel, std::span<const kiln_argument> arguments) {
    cuda::check_arguments(kernel.name, kernel.parameter_sizes, arguments);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const auto found = std::ranges::find(parameters, arguments[i].data, &kiln_argument::data);
      if (found != parameters.end()) {
        passed.insert({kernel.name, i, static_cast<int>(found - parameters.begin())});
      } else if (points_into_scratch(arguments[i])) {
        passed.insert({kernel.name, i, Passed::kScratch});
      }
    }
  }

  bool points_into_scratch(const kiln_argument& argument) const {
    std::uintptr_t value = 0;
    if (argument.size == sizeof value) std::memcpy(&value, argument.data, sizeof value);
    return value - scratch < scratch_bytes;
  }

  // A large card of this architecture, which does not say how fast it is.
  kiln_device_info card() const {
    kiln_device_info info{};
    info.arch = arch;
    info.multiprocessors = kResidentBlocks / 2;
    info.shared_limit = cuda::shared_limit(arch);
    info.l2_bytes = 32 << 20;
    return info;
  }

  int arch;
  std::vector<cuda::KernelResources> listed;
  std::span<const kiln_argument> parameters{};  // of the call that is being launched
  std::uintptr_t scratch = 0;
  std::size_t scratch_bytes = 0;
  std::set<Passed> passed{};
};

kiln_services stand_in_services() {
  kiln_services services = kServices;
  services.module_kernel = [](kiln_module* module, const char* name, std::uint32_t threads,
                              std::uint32_t /*shared_bytes*/, kiln_kernel_info* info) {
    return guarded([&] {
      const auto& kernel = static_cast<Stage*>(module)->find(&required(name, "a kernel's name"));
      write_sized(info, {0, reinterpret_cast<const kiln_kernel*>(&kernel), threads, kResidentBlocks}, "info");
    });
  };
  services.module_cluster = [](kiln_module* module, std::uint32_t blocks, kiln_kernel_info* info) {
    return guarded([&] {
      cuda::check_cluster(static_cast<Stage*>(module)->arch, blocks);
      required(info, "info").resident_blocks = kResidentBlocks / blocks * blocks;
    });
  };
  services.module_device = [](kiln_module* module, kiln_device_info* info) {
    return guarded([&] { write_sized(info, static_cast<Stage*>(module)->card(), "info"); });
  };
  services.queue_launch = [](kiln_queue* queue, const kiln_kernel* kernel, std::int64_t /*blocks*/,
                             std::uint32_t /*flags*/, const kiln_argument* arguments, std::size_t count) {
    return guarded([&] {
      static_cast<Stage*>(queue)->launch(required(reinterpret_cast<const cuda::KernelResources*>(kernel), "the kernel"),
                                         {arguments, count});
    });
  };
  services.queue_zero = [](kiln_queue* /*queue*/, void* /*memory*/, std::size_t /*bytes*/) { return KILN_OK; };
  return services;
}

// A plan whose kernels and children are only pretended. Nobody but the rehearsal itself, or a parent, calls it.
class RehearsedPlan final : public kiln_plan {
 public:
  RehearsedPlan(const Request& request, std::span<const PlanRef> children, std::optional<Unit> kernels,
                std::vector<cuda::KernelResources> listed)
      : kiln_plan(request),
        kernels_(std::move(kernels)),
        stage_(request, children, std::move(listed)),
        instance_(request, services(), stage_) {}

  std::size_t scratch_size(Arguments /*arguments*/) const override { return 0; }
  void launch(Arguments arguments, std::span<std::byte> /*scratch*/, kiln_stream stream) const override {
    run(arguments, stream);
  }
  void run(Arguments arguments, kiln_stream /*stream*/) const override {
    Frame frame;
    prepare_to_measure(arguments, frame);
    enqueue(frame, reinterpret_cast<void*>(kScratch), stage_);
  }

  std::size_t needed_scratch(const Frame& frame) const override { return instance_.scratch_size(frame); }
  void enqueue(Frame& frame, void* scratch, kiln_queue& /*queue*/) const override {
    stage_.parameters = {frame.arguments.data(), algorithm->parameters.size()};
    stage_.scratch = reinterpret_cast<std::uintptr_t>(scratch);
    stage_.scratch_bytes = needed_scratch(frame);
    instance_.launch(frame, scratch, stage_);
  }

  // Of the launches so far. Those of the children are their own plugins' concern.
  void check_types(Cache& cache, const cuda::Toolkit& toolkit) const {
    if (kernels_) check_argument_types(cache, toolkit, *algorithm, *kernels_, stage_.arch, stage_.passed);
  }

 private:
  static const kiln_services& services() {
    static const kiln_services stand_ins = stand_in_services();
    return stand_ins;
  }

  std::optional<Unit> kernels_;
  mutable Stage stage_;
  Instance instance_;
};

Ref<RehearsedPlan> build(kiln_runtime& runtime, const cuda::Toolkit& toolkit, int arch, const Call& call) {
  const Request request(runtime.loader, call, arch);
  const std::vector<PlanRef> children =
      request.map_children([&](const Call& child) { return PlanRef(build(runtime, toolkit, arch, child)); });
  if (!request.has_code()) return new RehearsedPlan(request, children, std::nullopt, {});
  Unit kernels = kernel_unit(request.operands, request.recipe, KILN_TARGET_CUDA);
  const Origin origin{call.algorithm->name, [&] { return record_call(*call.algorithm, call.arguments); }};
  const BuildRef cubin = cuda::build_cubin(runtime.cache, toolkit, origin, kernels,
                                           operand_unit(request.operands, KILN_TARGET_CUDA), {arch, arch});
  return new RehearsedPlan(request, children, std::move(kernels), cuda::kernels_of(cubin->bytes));
}

}  // namespace

void rehearse(kiln_runtime& runtime, int arch, const char* algorithm, std::span<const Arguments> calls) {
  const cuda::Toolkit toolkit(runtime.settings);
  const Ref<RehearsedPlan> plan = build(runtime, toolkit, arch, {runtime.loader.find(algorithm), calls.front()});
  for (const Arguments arguments : calls) plan->run(arguments, nullptr);
  plan->check_types(runtime.cache, toolkit);
}

}  // namespace kiln::core
