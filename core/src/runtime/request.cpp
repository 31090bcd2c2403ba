#include "runtime/request.hpp"

#include "cuda/architecture.hpp"
#include "runtime/services.hpp"

namespace kiln::core {

Request::Request(std::shared_ptr<const Algorithm> wanted, Arguments arguments, int arch)
    : Request(std::move(wanted), arguments, arch, cuda::shared_limit(arch)) {}

Request::Request(std::shared_ptr<const Algorithm> wanted, Arguments arguments, int arch, int shared_limit)
    : algorithm(std::move(wanted)), operands(*algorithm, arguments) {
  for (const Operand& operand : operands.all()) shapes_.push_back(operand.shape());
  for (const kiln_shape& shape : shapes_) addresses_.push_back(&shape);
  request_ = {sizeof request_, static_cast<std::uint32_t>(arch), static_cast<std::uint32_t>(shared_limit),
              addresses_.data()};
}

kiln_recipe Request::describe() const {
  kiln_recipe recipe;
  algorithm->call(&kiln_algorithm::describe, &kServices, &request_, &recipe);
  if (request_.arch == 0 && recipe.host_source.empty()) {
    fail(KILN_ERROR_UNSUPPORTED, "its plugin has no variant for the host target");
  }
  if (request_.arch != 0 && recipe.source.empty()) {
    fail(KILN_ERROR_PLUGIN, "plugin {}: its recipe names no source", algorithm->file.string());
  }
  return recipe;
}

}  // namespace kiln::core
