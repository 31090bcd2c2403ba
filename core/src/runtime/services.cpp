#include "runtime/services.hpp"

#include <algorithm>

#include "base/sized.hpp"
#include "codegen/recipe.hpp"
#include "cuda/module.hpp"
#include "descriptors/tokens.hpp"

namespace kiln::core {
namespace {

// A mistake in the use of a service is the plugin's, not its caller's.
template <class Body>
kiln_status serve(Body&& body) noexcept {
  const kiln_status status = guarded(body);
  return status == KILN_ERROR_ARGUMENT ? KILN_ERROR_PLUGIN : status;
}

// The name goes into an #include, and below a temporary folder.
std::string file_name(const char* given) {
  std::string name = &required(given, "a file's name");
  if (name.empty() || name.starts_with('/') || name.find("..") != std::string::npos ||
      name.find_first_of("\"\\\n") != std::string::npos) {
    fail(KILN_ERROR_PLUGIN, "'{}' is not a plain relative file name", name);
  }
  return name;
}

kiln_status recipe_file(kiln_recipe* recipe, const char* name, const char* text, std::size_t length) {
  return serve([&] {
    SourceFile file{file_name(name), std::string(&required(text, "a file's text"), length)};
    std::erase_if(recipe->files, [&](const SourceFile& other) { return other.name == file.name; });
    recipe->files.push_back(std::move(file));
  });
}

kiln_status recipe_source(kiln_recipe* recipe, const char* name) {
  return serve([&] { recipe->source = file_name(name); });
}

kiln_status recipe_host_source(kiln_recipe* recipe, const char* name) {
  return serve([&] { recipe->host_source = file_name(name); });
}

kiln_status recipe_constant(kiln_recipe* recipe, const char* name, std::int64_t value) {
  return serve([&] {
    check_identifier(&required(name, "a constant's name"), "a constant's name");
    recipe->constants[name] = value;
  });
}

kiln_status module_kernel(kiln_module* module, const char* name, std::uint32_t threads, std::uint32_t shared_bytes,
                          kiln_kernel_info* info) {
  return serve(
      [&] { write_sized(info, module->kernel(&required(name, "a kernel's name"), threads, shared_bytes), "info"); });
}

kiln_status queue_launch(kiln_queue* queue, const kiln_kernel* kernel, std::int64_t blocks, std::uint32_t flags,
                         const kiln_argument* arguments, std::size_t count) {
  return serve([&] { queue->launch(required(kernel, "the kernel"), blocks, flags, {arguments, count}); });
}

kiln_status queue_zero(kiln_queue* queue, void* memory, std::size_t bytes) {
  return serve([&] { queue->zero(memory, bytes); });
}

kiln_status module_device(kiln_module* module, kiln_device_info* info) {
  return serve([&] { write_sized(info, module->device.info, "info"); });
}

}  // namespace

const kiln_services kServices{sizeof(kiln_services), record_error,  recipe_file,  recipe_source, recipe_host_source,
                              recipe_constant,       module_kernel, queue_launch, queue_zero,    module_device};

}  // namespace kiln::core
