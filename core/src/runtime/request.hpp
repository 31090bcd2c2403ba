#pragma once

#include "codegen/recipe.hpp"
#include "loader/loader.hpp"

namespace kiln::core {

// A call that is to be built, and the one whose child it is.
struct Call {
  AlgorithmRef algorithm;
  Arguments arguments;
  const Call* parent = nullptr;
};

// What a plugin is told of a build. It points into itself, so it stays where it was made.
class Shapes {
 public:
  Shapes(const Operands& operands, int arch, int shared_limit);
  Shapes(const Shapes&) = delete;
  Shapes& operator=(const Shapes&) = delete;
  ~Shapes() = default;

  const kiln_request* get() const { return &request_; }

 private:
  std::vector<kiln_shape> shapes_;
  std::vector<const kiln_shape*> addresses_;
  kiln_request request_{};
};

// One build, as the plugin is told of it, and the plugin's answer.
class Request {
 public:
  // `arch` is 0 for the host target. A block may use `shared_limit` bytes of shared memory, or by default all that
  // the architecture allows. The loader finds the children.
  Request(Loader& loader, const Call& wanted, int arch);
  Request(Loader& loader, const Call& wanted, int arch, int shared_limit);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request() = default;

  const kiln_request* get() const { return shapes->get(); }
  int arch() const { return static_cast<int>(get()->arch); }

  // Whether there is anything to compile for this target. A plugin may consist of children alone.
  bool has_code() const { return !(arch() == 0 ? recipe.host_source : recipe.source).empty(); }

  // Gives what `build(call)` returns for each child.
  template <class Build>
  auto map_children(Build&& build) const {
    std::vector<decltype(build(call))> built;
    built.reserve(children.size());
    for (const ChildCall& child : children) {
      built.push_back(for_child(child.algorithm->name, [&] {
        return build(Call{child.algorithm, child.arguments(), &call});
      }));
    }
    return built;
  }

  const Call call;
  const Operands operands;
  const std::shared_ptr<const Shapes> shapes;  // The plan keeps them.
  kiln_recipe recipe;
  std::vector<ChildCall> children;

 private:
  void describe();
  void bind_children(Loader& loader);
};

}  // namespace kiln::core
