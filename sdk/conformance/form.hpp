#pragma once

#include <bitset>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kiln/kiln.hpp"

namespace kiln::conformance {

inline bool holds_items(const kiln_parameter& parameter) { return parameter.role <= KILN_ROLE_VALUE; }

// One way to call an algorithm: which of its optional parameters and flags are left out.
struct Form {
  // The index of a parameter. `name` may be null.
  std::optional<std::size_t> find(const char* name) const;

  bool has(std::size_t index, std::uint32_t trait) const { return (table[index].traits & trait) != 0; }

  // The indices of the parameters that are not left out, and that pass the test or have the trait.
  std::vector<std::size_t> given(const std::function<bool(const kiln_parameter&)>& test) const;
  std::vector<std::size_t> given(std::uint32_t trait) const;

  // What the kit passes as a parameter's items.
  Type type_of(std::size_t index) const;

  // Such as "reduce(in, out, n, op)".
  std::string text() const;

  kiln_runtime* runtime;
  const char* algorithm;
  std::span<const kiln_parameter> table;
  Type open_type;  // for items whose type the table leaves open
  std::bitset<KILN_MAX_PARAMETERS> omitted{};
};

// Some of the forms for which `attempt` meets no refusal, the fullest first. There is at least one.
std::vector<Form> accepted_forms(const Form& full, const std::function<void(const Form&)>& attempt);

}  // namespace kiln::conformance
