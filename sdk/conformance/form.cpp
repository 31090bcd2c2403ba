#include "form.hpp"

#include <algorithm>

namespace kiln::conformance {
namespace {

// Builds take seconds. Optional sizes are tried in all combinations, since they seldom change the code.
constexpr int kBuildsWanted = 2;
constexpr std::size_t kMostSubsets = 32;

// Subsets of the bits: none, all, and then some of the others.
std::vector<unsigned> subsets(unsigned bits) {
  std::vector<unsigned> all{0};
  for (unsigned some = bits; some != 0 && all.size() < kMostSubsets; some = (some - 1) & bits) all.push_back(some);
  return all;
}

}  // namespace

std::optional<std::size_t> Form::find(const char* name) const {
  if (name == nullptr) return std::nullopt;
  const auto found = std::ranges::find(table, std::string_view(name), &kiln_parameter::name);
  return found != table.end() ? std::optional(found - table.begin()) : std::nullopt;
}

std::vector<std::size_t> Form::given(const std::function<bool(const kiln_parameter&)>& test) const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (!omitted[i] && test(table[i])) found.push_back(i);
  }
  return found;
}

std::vector<std::size_t> Form::given(std::uint32_t trait) const {
  return given([trait](const kiln_parameter& parameter) { return (parameter.traits & trait) != 0; });
}

Type Form::type_of(std::size_t index) const {
  const kiln_parameter& parameter = table[index];
  if (parameter.type != nullptr && (parameter.traits & KILN_PARAMETER_FOLD) == 0) {
    const auto source = find(parameter.type);
    return source ? type_of(*source) : Type::named(parameter.type);
  }
  return (parameter.traits & KILN_PARAMETER_INTEGERS) != 0 ? Type(KILN_INT32) : open_type;
}

std::string Form::text() const {
  std::string names;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (!omitted[i]) names.append(names.empty() ? "" : ", ").append(table[i].name);
  }
  return algorithm + ("(" + names + ")");
}

std::vector<Form> accepted_forms(const Form& full, const std::function<void(const Form&)>& attempt) {
  unsigned sizes = 0;
  unsigned others = 0;
  for (std::size_t i = 0; i < full.table.size(); ++i) {
    const kiln_parameter& parameter = full.table[i];
    if ((parameter.traits & KILN_PARAMETER_OPTIONAL) == 0 && parameter.role != KILN_ROLE_FLAG) continue;
    (parameter.role == KILN_ROLE_SIZE ? sizes : others) |= 1U << i;
  }

  std::vector<Form> accepted;
  std::string refusals;
  int builds = 0;
  for (const unsigned omitted : subsets(others)) {
    const std::size_t before = accepted.size();
    for (const unsigned omitted_sizes : subsets(sizes)) {
      Form form = full;
      form.omitted = omitted | omitted_sizes;
      try {
        attempt(form);
        accepted.push_back(form);
      } catch (const Error& error) {
        if (error.status() != KILN_ERROR_ARGUMENT && error.status() != KILN_ERROR_TYPE) throw;
        refusals += "\n" + form.text() + ": " + error.what();
      }
    }
    if (accepted.size() > before && ++builds == kBuildsWanted) break;
  }
  if (accepted.empty()) throw std::runtime_error("every call was refused:" + refusals);
  return accepted;
}

}  // namespace kiln::conformance
