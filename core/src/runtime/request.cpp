#include "runtime/request.hpp"

#include "cuda/architecture.hpp"
#include "runtime/services.hpp"

namespace kiln::core {
namespace {

void refuse_cycle(const Call& parent, const Algorithm& child) {
  for (const Call* ancestor = &parent; ancestor != nullptr; ancestor = ancestor->parent) {
    if (ancestor->algorithm.get() != &child) continue;
    fail(KILN_ERROR_PLUGIN, "children form a cycle: {} ({}) calls {} ({}), which is already among its callers",
         parent.algorithm->name, parent.algorithm->file.string(), child.name, child.file.string());
  }
}

}  // namespace

Shapes::Shapes(const Operands& operands, int arch, int shared_limit) {
  for (const Operand& operand : operands.all()) shapes_.push_back(operand.shape());
  for (const kiln_shape& shape : shapes_) addresses_.push_back(&shape);
  request_ = {sizeof request_, static_cast<std::uint32_t>(arch), static_cast<std::uint32_t>(shared_limit),
              addresses_.data()};
}

Request::Request(Loader& loader, const Call& wanted, int arch)
    : Request(loader, wanted, arch, cuda::shared_limit(arch)) {}

Request::Request(Loader& loader, const Call& wanted, int arch, int shared_limit)
    : call(wanted),
      operands(*call.algorithm, call.arguments),
      shapes(std::make_shared<Shapes>(operands, arch, shared_limit)) {
  describe();
  // A host variant does all the work itself.
  if (arch != 0 || !has_code()) bind_children(loader);
}

void Request::describe() {
  recipe.constants_of_plugin = &call.algorithm->constants;
  call.algorithm->call(&kiln_algorithm::describe, &kServices, get(), &recipe);
  if (has_code() || (recipe.source.empty() && !recipe.children.empty())) return;
  if (arch() == 0) fail(KILN_ERROR_UNSUPPORTED, "its plugin has no variant for the host target");
  fail(KILN_ERROR_PLUGIN, "plugin {}: its recipe names no source", call.algorithm->file.string());
}

void Request::bind_children(Loader& loader) {
  for (const DeclaredChild& declared : recipe.children) {
    for_child(declared.algorithm, [&] {
      const AlgorithmRef& algorithm = loader.find(declared.algorithm);
      refuse_cycle(call, *algorithm);
      children.emplace_back(declared, algorithm, operands);
    });
  }
}

}  // namespace kiln::core
