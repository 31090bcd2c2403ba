// Plays the driver's part in a plugin's `create` and `launch`, and checks what the plugin asks of it against the cubin.
#include "rehearsal/rehearsal.hpp"

#include <algorithm>
#include <cstring>

#include "base/sized.hpp"
#include "cuda/architecture.hpp"
#include "cuda/cubin.hpp"
#include "record/record.hpp"
#include "rehearsal/argument_types.hpp"
#include "runtime/services.hpp"

namespace kiln::core {
namespace {

// What the plugin is told that the GPU holds at once, which is typical of a large card.
constexpr std::uint32_t kResidentBlocks = 256;

// The address of the scratch. No size is this large, so an argument that points into the scratch can be recognised.
constexpr std::uintptr_t kScratch = std::uintptr_t{0x5c} << 52;

// The plugin's handles to the module and the queue both point to this, and its handle to a kernel points into
// `kernels`.
struct Stage {
  const cuda::KernelResources& find(const char* name) const {
    const auto found = std::ranges::find(kernels, name, &cuda::KernelResources::name);
    if (found == kernels.end()) fail(KILN_ERROR_PLUGIN, "its source has no extern \"C\" kernel named {}", name);
    return *found;
  }

  void launch(const cuda::KernelResources& kernel, std::span<const kiln_argument> arguments) {
    if (arguments.size() != kernel.parameter_sizes.size()) {
      fail(KILN_ERROR_PLUGIN, "the kernel {} takes {} arguments, and was given {}", kernel.name,
           kernel.parameter_sizes.size(), arguments.size());
    }
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].size != kernel.parameter_sizes[i]) {
        fail(KILN_ERROR_PLUGIN, "argument {} of the kernel {} takes {} bytes, and was given {}", i + 1, kernel.name,
             kernel.parameter_sizes[i], arguments[i].size);
      }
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
    return value - kScratch < scratch_bytes;
  }

  // A large card of this architecture, which does not say how fast it is.
  kiln_device_info device() const {
    kiln_device_info info{};
    info.arch = arch;
    info.multiprocessors = kResidentBlocks / 2;
    info.shared_limit = cuda::shared_limit(arch);
    info.l2_bytes = 32 << 20;
    return info;
  }

  int arch;
  std::vector<cuda::KernelResources> kernels;
  std::span<const kiln_argument> parameters{};  // of the call that is being launched
  std::size_t scratch_bytes = 0;
  std::set<Passed> passed{};
};

kiln_services stand_in_services() {
  kiln_services services = kServices;
  services.module_kernel = [](kiln_module* module, const char* name, std::uint32_t threads,
                              std::uint32_t /*shared_bytes*/, kiln_kernel_info* info) {
    return guarded([&] {
      const auto& kernel = reinterpret_cast<Stage*>(module)->find(&required(name, "a kernel's name"));
      write_sized(info, {0, reinterpret_cast<const kiln_kernel*>(&kernel), threads, kResidentBlocks}, "info");
    });
  };
  services.module_device = [](kiln_module* module, kiln_device_info* info) {
    return guarded([&] { write_sized(info, reinterpret_cast<Stage*>(module)->device(), "info"); });
  };
  services.queue_launch = [](kiln_queue* queue, const kiln_kernel* kernel, std::int64_t /*blocks*/,
                             std::uint32_t /*flags*/, const kiln_argument* arguments, std::size_t count) {
    return guarded([&] {
      reinterpret_cast<Stage*>(queue)->launch(
          required(reinterpret_cast<const cuda::KernelResources*>(kernel), "the kernel"), {arguments, count});
    });
  };
  services.queue_zero = [](kiln_queue* /*queue*/, void* /*memory*/, std::size_t /*bytes*/) { return KILN_OK; };
  return services;
}

void perform(const Request& request, std::span<const Arguments> calls, Stage& stage) {
  static const kiln_services services = stand_in_services();
  const Algorithm& algorithm = *request.algorithm;
  void* instance = nullptr;
  algorithm.call(&kiln_algorithm::create, &services, request.get(), reinterpret_cast<kiln_module*>(&stage), &instance);
  const auto destroy = [&](void* made) { algorithm.destroy(made); };
  const std::unique_ptr<void, decltype(destroy)> owner(instance, destroy);

  const Signature signature(algorithm, request.operands);
  for (const Arguments arguments : calls) {
    Frame frame;
    signature.fill(arguments, frame);
    const kiln_argument* const filled = frame.arguments.data();
    stage.parameters = {filled, algorithm.parameters.size()};
    if (algorithm.entry.check != nullptr) algorithm.call(&kiln_algorithm::check, &services, filled);
    algorithm.call(&kiln_algorithm::scratch_size, &services, instance, filled, &stage.scratch_bytes);
    algorithm.call(&kiln_algorithm::launch, &services, instance, filled, reinterpret_cast<void*>(kScratch),
                   reinterpret_cast<kiln_queue*>(&stage));
  }
}

}  // namespace

void rehearse(kiln_runtime& runtime, int arch, const char* algorithm, std::span<const Arguments> calls) {
  const Request request(runtime.loader.find(algorithm), calls.front(), arch, cuda::shared_limit(arch));
  const cuda::Toolkit toolkit(runtime.settings);
  Unit kernels = kernel_unit(request.operands, request.describe(), KILN_TARGET_CUDA);
  const Origin origin{request.algorithm->name, [&] { return record_call(*request.algorithm, calls.front()); }};
  const BuildRef cubin = cuda::build_cubin(runtime.cache, toolkit, origin, kernels,
                                           operand_unit(request.operands, KILN_TARGET_CUDA), {arch, arch});
  Stage stage{arch, cuda::kernels_of(cubin->bytes)};
  perform(request, calls, stage);
  check_argument_types(runtime.cache, toolkit, *request.algorithm, std::move(kernels), arch, stage.passed);
}

}  // namespace kiln::core
