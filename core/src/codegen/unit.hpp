#pragma once

#include <span>
#include <string>
#include <vector>

#include "binding/operands.hpp"
#include "cache/key.hpp"
#include "codegen/recipe.hpp"

namespace kiln::core {

// All that one compile reads, but for the prelude and the toolchain's headers.
struct Unit {
  std::string label;
  std::string source;
  SharedFiles files = std::make_shared<std::vector<SourceView>>();
  std::vector<std::string> flags{};
  std::vector<LinkInput> link_inputs{};
  bool needs_toolkit = false;

  void add_to(Key& key) const;
};

// The headers under kiln/jit, which every unit may include.
std::span<const SourceView> prelude();

// The plugin's source for the target, after a type for each parameter that shows the operand's shape and no more.
Unit kernel_unit(const Operands& operands, const kiln_recipe& recipe, kiln_target_kind target);

// The definitions of the functions that those types call.
Unit operand_unit(const Operands& operands, kiln_target_kind target);

}  // namespace kiln::core
