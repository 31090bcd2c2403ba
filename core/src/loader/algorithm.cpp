#include "loader/algorithm.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <utility>

#include "base/sized.hpp"
#include "descriptors/tokens.hpp"
#include "descriptors/type.hpp"

namespace kiln::core {

namespace {

bool is_algorithm_name(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; });
}

}  // namespace

Algorithm::Algorithm(const kiln_algorithm& declared, std::string plugin_version, std::filesystem::path plugin_file,
                     std::shared_ptr<const void> library)
    : entry(read_sized(declared, "an algorithm")),
      name(&required(entry.name, "an algorithm's name")),
      version(std::move(plugin_version)),
      file(std::move(plugin_file)),
      library_(std::move(library)) {
  if (!is_algorithm_name(name)) fail(KILN_ERROR_PLUGIN, "'{}' is not a name of letters, digits, '_' and '.'", name);
  if (entry.describe == nullptr || entry.create == nullptr || entry.scratch_size == nullptr ||
      entry.launch == nullptr || entry.destroy == nullptr) {
    fail(KILN_ERROR_PLUGIN, "{} lacks one of describe, create, scratch_size, launch and destroy", name);
  }
  if (entry.parameter_count > KILN_MAX_PARAMETERS) {
    fail(KILN_ERROR_PLUGIN, "{} has more than {} parameters", name, KILN_MAX_PARAMETERS);
  }
  // The table's stride is the size of its entries as the plugin knows them.
  const auto* next = reinterpret_cast<const char*>(entry.parameters);
  for (std::size_t i = 0; i < entry.parameter_count; ++i) {
    parameters.push_back(
        read_sized(required(reinterpret_cast<const kiln_parameter*>(next), "the table"), "a parameter"));
    next += std::exchange(parameters.back().size, sizeof(kiln_parameter));
    check_identifier(&required(parameters.back().name, "a parameter's name"), "a parameter's name");
  }
  for (const kiln_parameter& parameter : parameters) {
    within(fmt::format("{}: parameter '{}'", name, parameter.name), [&] {
      check_parameter(parameter);
      const char* const extent = parameter.role == KILN_ROLE_VALUE ? "1" : parameter.extent;
      extents.push_back(extent != nullptr ? std::optional(Extent(extent, parameters)) : std::nullopt);
    });
    const char* const* const texts = entry.parameter_descriptions;
    descriptions.push_back(texts != nullptr && texts[descriptions.size()] != nullptr ? texts[descriptions.size()] : "");
  }
  if (entry.description == nullptr) entry.description = "";
}

int Algorithm::find(const char* parameter) const {
  for (int i = 0; parameter != nullptr && i < std::ssize(parameters); ++i) {
    if (std::string_view(parameter) == parameters[i].name) return i;
  }
  return kNone;
}

void Algorithm::check_parameter(const kiln_parameter& parameter) const {
  if (&parameters[find(parameter.name)] != &parameter) fail(KILN_ERROR_PLUGIN, "the name is used twice");
  unsigned role = 0;  // C lets it hold values that C++ may not read as the enum.
  std::memcpy(&role, &parameter.role, sizeof role);
  if (role > KILN_ROLE_FLAG) fail(KILN_ERROR_PLUGIN, "unknown role");
  if (parameter.traits >= 2 * KILN_PARAMETER_ANY_ORDER) fail(KILN_ERROR_PLUGIN, "unknown trait");
  if (has_trait(parameter, KILN_PARAMETER_ON_DEVICE) && parameter.role != KILN_ROLE_SIZE) {
    fail(KILN_ERROR_PLUGIN, "only a SIZE can lie on the device");
  }
  if (has_trait(parameter, KILN_PARAMETER_ANY_ORDER) && parameter.role != KILN_ROLE_SIZE) {
    fail(KILN_ERROR_PLUGIN, "only the items of a SIZE can come in any order");
  }
  if (has_trait(parameter, KILN_PARAMETER_AT_MOST) &&
      (parameter.role != KILN_ROLE_OUTPUT || parameter.extent == nullptr)) {
    fail(KILN_ERROR_PLUGIN, "only the extent of an OUTPUT can be a bound");
  }
  if (parameter.role == KILN_ROLE_POINTER && (parameter.type == nullptr || !find_type(parameter.type))) {
    fail(KILN_ERROR_PLUGIN, "a POINTER needs a scalar type");
  }
  check_type_name(parameter.type);
  for (const char* argument : parameter.arguments) check_type_name(argument);

  if (parameter.in_place != nullptr && find(parameter.in_place) == kNone) {
    fail(KILN_ERROR_PLUGIN, "its in_place '{}' is not a parameter", parameter.in_place);
  }
}

// Following the names must end at a scalar, or at a parameter that has items of its own. A parameter hides a scalar of
// its name.
void Algorithm::check_type_name(const char* type) const {
  const char* current = type;
  for (std::size_t hops = 0; current != nullptr; ++hops) {
    const int index = find(current);
    if (index == kNone && find_type(current)) return;
    if (index == kNone || hops > parameters.size() || parameters[index].role >= KILN_ROLE_SIZE) {
      fail(KILN_ERROR_PLUGIN, "'{}' leads to no type", type);
    }
    current = (parameters[index].traits & KILN_PARAMETER_FOLD) != 0 ? nullptr : parameters[index].type;
  }
}

void Algorithm::destroy(void* instance) const noexcept {
  try {
    entry.destroy(instance);
  } catch (...) {  // Releasing a plan cannot fail, so there is nobody to tell.
  }
}

void Algorithm::throw_escaped() const {
  record_exception();
  throw_recorded(KILN_ERROR_PLUGIN);
}

void Algorithm::throw_recorded(kiln_status status) const {
  if (status == KILN_ERROR_PLUGIN) fail(status, "plugin {}: {}", file.string(), recorded_error());
  throw Error(status, recorded_error());
}

}  // namespace kiln::core
