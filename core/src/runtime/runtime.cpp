#include "runtime/runtime.hpp"

#include "cuda/device.hpp"

using namespace kiln::core;

namespace {

constexpr std::size_t kPlansInMemory = 256;
constexpr int kOldestArch = 75;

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
    const Request request(algorithm, arguments, arch);
    if (device == nullptr) return load_host_plan(request, *compile(request, 0));
    return load_cuda_plan(request, *device, *compile(request, device->arch));
  });
}

void kiln_runtime::precompile(kiln_target target, const char* name, Arguments arguments) {
  int arch = 0;
  if (!is_host(target)) arch = features(target, target.arch != 0 ? target.arch : cuda::Device::get(target.device).arch);
  compile(Request(loader.find(name), arguments, arch), arch);
}

Bytes kiln_runtime::compile(const Request& request, int machine) {
  const kiln_recipe recipe = request.describe();
  const std::string& name = request.algorithm->name;
  if (machine != 0) {
    return cuda::build_cubin(cache, toolkit(), name, kernel_unit(request.operands, recipe, recipe.source),
                             operand_unit(request.operands, KILN_TARGET_CUDA),
                             {static_cast<int>(request.get()->arch), machine});
  }
  const Unit operands = operand_unit(request.operands, KILN_TARGET_HOST);
  return host::build_library(cache, host_compiler(), name, kernel_unit(request.operands, recipe, recipe.host_source),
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
