#pragma once

#include "binding/operands.hpp"
#include "codegen/recipe.hpp"

namespace kiln::core {

// One build, as the plugin is told of it.
class Request {
 public:
  // `arch` is 0 for the host target. A block may use `shared_limit` bytes of shared memory, or by default all that
  // the architecture allows.
  Request(std::shared_ptr<const Algorithm> wanted, Arguments arguments, int arch);
  Request(std::shared_ptr<const Algorithm> wanted, Arguments arguments, int arch, int shared_limit);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() = default;

  const kiln_request* get() const { return &request_; }
  kiln_recipe describe() const;

  const std::shared_ptr<const Algorithm> algorithm;
  const Operands operands;

 private:
  std::vector<kiln_shape> shapes_;
  std::vector<const kiln_shape*> addresses_;
  kiln_request request_{};
};

}  // namespace kiln::core
