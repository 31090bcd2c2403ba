#include "runtime/runtime.hpp"

#include "cuda/architecture.hpp"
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

// A newer card may have less shared memory than the architecture whose features a build uses.
int shared_limit_on(const cuda::Device& device, int features) {
  return std::min(cuda::shared_limit(features), device.info.shared_limit);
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
    if (device == nullptr) return load(Request(algorithm, arguments, 0), arguments, nullptr, 0);
    if (toolkit().id.empty()) return load_without_toolkit(algorithm, arguments, *device, arch);
    const int built = cuda::nearest_buildable(toolkit(), arch);
    const Request request(algorithm, arguments, built, shared_limit_on(*device, built));
    return load(request, arguments, device, cuda::nearest_buildable(toolkit(), device->arch));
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

int kiln_runtime::arch_to_precompile(kiln_target target) {
  if (is_host(target)) return 0;
  const int arch = features(target, target.arch != 0 ? target.arch : cuda::Device::get(target.device).arch);
  return cuda::nearest_buildable(toolkit(), arch);
}

PlanRef kiln_runtime::load(const Request& request, Arguments arguments, cuda::Device* device, int machine) {
  const auto load_build = [&](const Build& build) {
    return device != nullptr ? load_cuda_plan(request, *device, build.bytes) : load_host_plan(request, build.bytes);
  };
  const BuildRef build = compile(request, arguments, machine);
  try {
    return load_build(*build);
  } catch (const kiln::Error& error) {
    // A lack of memory is no fault of the build.
    if (!build->foreign || error.status() == KILN_ERROR_MEMORY) throw;
    cache.disk.warn_once(fmt::format("a build by another toolchain does not load here: {}", error.what()));
  }
  cache.refuse(*build);
  return load_build(*compile(request, arguments, machine));
}

// Nothing can be compiled, so any stored cubin that runs on the device will do: one for a lower minor version too. That
// version may have more shared memory, as sm_80 has beside sm_86. Its cubin is first sought under the device's own
// limit, which finds it if the plugin's kernels do not depend on the limit. Otherwise it serves if its blocks fit.
PlanRef kiln_runtime::load_without_toolkit(const AlgorithmRef& algorithm, Arguments arguments, cuda::Device& device,
                                           int features) {
  // A miss's message compares the call with every stored one, so it is asked for only if no attempt succeeds.
  std::exception_ptr reason;
  const auto attempt = [&](int machine, int arch, int shared_limit) -> PlanRef {
    const Request request(algorithm, arguments, arch, shared_limit);
    BuildRef build;
    try {
      build = compile(request, arguments, machine);
      return load_cuda_plan(request, device, build->bytes);
    } catch (const kiln::Error& error) {
      const bool too_large = build && error.status() == KILN_ERROR_LIMIT && machine != device.arch;
      if (!too_large && error.status() != KILN_ERROR_TOOLCHAIN) throw;
      if (too_large) {
        reason = std::make_exception_ptr(
            kiln::Error(KILN_ERROR_LIMIT, fmt::format("the one for sm_{} does not fit: {}", machine, error.what())));
      }
      if (!reason) reason = std::current_exception();
      return {};
    }
  };
  for (const int machine : cuda::compatible_architectures(device.arch)) {
    const int arch = std::min(features, machine);
    const int limit = shared_limit_on(device, arch);
    if (PlanRef plan = attempt(machine, arch, limit)) return plan;
    if (limit == cuda::shared_limit(arch)) continue;
    if (PlanRef plan = attempt(machine, arch, cuda::shared_limit(arch))) return plan;
  }
  try {
    std::rethrow_exception(reason);
  } catch (const kiln::Error& error) {
    fail(KILN_ERROR_TOOLCHAIN,
         "this GPU needs a build for sm_{0}, which `kiln warm --arch sm_{0}` adds to a cache or a bundle: {1}",
         device.arch, error.what());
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
