#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::conformance {

// One way to call an algorithm: which of its optional parameters and flags are left out.
struct Form {
  // The index of a parameter. `name` may be null.
  std::optional<std::size_t> find(const char* name) const;

  // What the kit passes as a parameter's items.
  Type type_of(std::size_t index) const;

  // Such as "reduce(in, out, n, op)".
  std::string text() const;

  const char* algorithm;
  std::span<const kiln_parameter> table;
  Type open_type;  // for items whose type the table leaves open
  std::bitset<KILN_MAX_PARAMETERS> omitted{};
};

// Some of the forms for which `attempt` meets no refusal, the fullest first. There is at least one.
std::vector<Form> accepted_forms(const Form& full, const std::function<void(const Form&)>& attempt);

}  // namespace kiln::conformance
