#include "runtime/runtime.hpp"

#include "cuda/device.hpp"
#include "record/record.hpp"

using namespace kiln::core;
using cuda::kOldestArch;

namespace {

constexpr std::size_t kPlansInMemory = 256;

bool is_host(kiln_target target) {
  if (target.kind != KILN_TARGET_HOST && target.kind != KILN_TARGET_CUDA)
    fail(KILN_ERROR_ARGUMENT, "unknown kind of target");
  return target.kind == KILN_TARGET_HOST;
}

// The architecture whose features a build for `machine` may use.
int features(kiln_target target, int machine) {
  const int arch = target.arch != 0 ? target.arch : machine;
  if (arch < kOldestArch)
    fail(KILN_ERROR_UNSUPPORTED, "sm_{} is older than sm_{}, the oldest that Kiln supports", arch, kOldestArch);
  if (arch > machine)
    fail(KILN_ERROR_UNSUPPORTED, "code for sm_{} does not run on this GPU, which is sm_{}", arch, machine);
  return arch;
}

int arch_to_precompile(kiln_target target) {
  if (is_host(target)) return 0;
  return features(target, target.arch != 0 ? target.arch : cuda::Device::get(target.device).arch);
}

}  // namespace

kiln_runtime::kiln_runtime(std::span<const kiln_setting> given)
    : settings(given), loader(settings.plugin_path), cache(settings), plans_(kPlansInMemory) {}

PlanRef kiln_runtime::plan(kiln_target target, const char* name, Arguments arguments) {
  const std::shared_ptr<const Algorithm>& algorithm = loader.find(name);
  cuda::Device* const device = is_host(target) ? nullptr : &cuda::Device::get(target.device);
  const int arch = device != nullptr ? features(target, device->arch) : 0;

  arguments.check_count(*algorithm);
  std::array<Hash, KILN_MAX_PARAMETERS + 1> identity;
  identity[0] = {reinterpret_cast<std::uintptr_t>(algorithm.get()),
                 static_cast<std::uint64_t>(device != nullptr ? device->ordinal << 16 | arch : 0)};
  std::size_t count = 1;
  for (const kiln_parameter& parameter : algorithm->parameters) {
    identity[count] = for_parameter(parameter, [&] { return identity_of(parameter, arguments[count - 1]); });
    ++count;
  }
  const Hash key = hash_bytes({reinterpret_cast<const char*>(identity.data()), count * sizeof(Hash)});

  return plans_.get(key, [&] {
    if (device != nullptr && toolkit().id.empty()) return load_without_toolkit(algorithm, arguments, *device, arch);
    return load(algorithm, arguments, device, {arch, device != nullptr ? device->arch : 0});
  });
}

void kiln_runtime::precompile(kiln_target target, const char* name, Arguments arguments) {
  const int arch = arch_to_precompile(target);
  compile(Request(loader.find(name), arguments, arch), arguments, arch);
}

void kiln_runtime::compile_kernel_unit(kiln_target target, const char* name, Arguments arguments) {
  if (is_host(target)) fail(KILN_ERROR_UNSUPPORTED, "the host target has no kernel unit");
  const int arch = arch_to_precompile(target);
  const Request request(loader.find(name), arguments, arch);
  const kiln_recipe recipe = request.describe();
  cuda::build_unit(cache, toolkit(), request.algorithm->name, Key::Kind::kernel,
                   kernel_unit(request.operands, recipe, KILN_TARGET_CUDA), arch);
}

PlanRef kiln_runtime::load(const AlgorithmRef& algorithm, Arguments arguments, cuda::Device* device,
                           Architectures arch) {
  const Request request(algorithm, arguments, arch.features);
  const auto load_build = [&](const Build& build) {
    return device != nullptr ? load_cuda_plan(request, *device, build.bytes) : load_host_plan(request, build.bytes);
  };
  const BuildRef build = compile(request, arguments, arch.machine);
  try {
    return load_build(*build);
  } catch (const kiln::Error& error) {
    if (!build->foreign) throw;
    cache.disk.warn_once(fmt::format("a build by another toolchain does not load here: {}", error.what()));
  }
  cache.refuse(*build);
  return load_build(*compile(request, arguments, arch.machine));
}

// Nothing can be compiled, so any stored cubin that runs on the device will do: one for a lower minor version too.
PlanRef kiln_runtime::load_without_toolkit(const AlgorithmRef& algorithm, Arguments arguments, cuda::Device& device,
                                           int features) {
  for (int machine = device.arch;; --machine) {
    try {
      return load(algorithm, arguments, &device, {std::min(features, machine), machine});
    } catch (const kiln::Error& error) {
      if (error.status() != KILN_ERROR_TOOLCHAIN || machine % 10 == 0 || machine == kOldestArch) throw;
    }
  }
}

BuildRef kiln_runtime::compile(const Request& request, Arguments arguments, int machine) {
  const kiln_recipe recipe = request.describe();
  const Origin origin{request.algorithm->name, [&] { return record_call(*request.algorithm, arguments); }};
  if (machine != 0) {
    return cuda::build_cubin(cache, toolkit(), origin, kernel_unit(request.operands, recipe, KILN_TARGET_CUDA),
                             operand_unit(request.operands, KILN_TARGET_CUDA),
                             {static_cast<int>(request.get()->arch), machine});
  }
  const Unit operands = operand_unit(request.operands, KILN_TARGET_HOST);
  return host::build_library(cache, host_compiler(), origin, kernel_unit(request.operands, recipe, KILN_TARGET_HOST),
                             operands, operands.needs_toolkit ? &toolkit() : nullptr);
}

const cuda::Toolkit& kiln_runtime::toolkit() {
  const std::scoped_lock lock(toolchain_mutex_);
  return toolkit_ ? *toolkit_ : toolkit_.emplace(settings);
}

const host::Compiler& kiln_runtime::host_compiler() {
  const std::scoped_lock lock(toolchain_mutex_);
  return host_compiler_ ? *host_compiler_ : host_compiler_.emplace(settings);
}
