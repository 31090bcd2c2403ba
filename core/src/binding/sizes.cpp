#include "binding/sizes.hpp"

namespace kiln::core {
namespace {

bool is_uneven(const kiln_arg& arg) { return arg.kind == KILN_ARG_ITERATOR && iterator_of(arg).footprint.uneven; }

// The value of `size` at which the parameter `index` is exactly as long as its extent, if that can be told.
std::optional<std::int64_t> implied_size(const Algorithm& algorithm, int size, std::size_t index, Arguments arguments) {
  const std::optional<Extent>& extent = algorithm.extents[index];
  const std::optional<std::int64_t> length = extent ? length_of(arguments[index]) : std::nullopt;
  return length ? extent->solve(size, *length) : std::nullopt;
}

std::int64_t inferred_size(const Algorithm& algorithm, int size, Arguments arguments) {
  for (const bool outputs : {false, true}) {
    std::optional<std::int64_t> agreed;
    std::size_t first = 0;
    for (std::size_t i = 0; i < algorithm.parameters.size(); ++i) {
      const kiln_parameter& parameter = algorithm.parameters[i];
      if ((parameter.role == KILN_ROLE_OUTPUT) != outputs) continue;
      const std::optional<std::int64_t> implied = implied_size(algorithm, size, i, arguments);
      if (!implied) continue;
      if (is_uneven(arguments[i])) {
        fail(KILN_ERROR_ARGUMENT, "it must be given, because the parts of the zip in '{}' differ in length",
             parameter.name);
      }
      if (agreed && agreed != implied) {
        fail(KILN_ERROR_ARGUMENT, "it must be given, because '{}' has {} items and '{}' has {}",
             algorithm.parameters[first].name, *length_of(arguments[first]), parameter.name, *length_of(arguments[i]));
      }
      agreed = implied;
      first = i;
    }
    if (agreed) return *agreed;
  }
  fail(KILN_ERROR_TYPE, "it must be given, because no argument has a length to take it from");
}

// Outputs that may be short say nothing of how many items are read.
std::int64_t inferred_bound(const Algorithm& algorithm, int size, Arguments arguments) {
  std::optional<std::int64_t> least;
  for (std::size_t i = 0; i < algorithm.parameters.size(); ++i) {
    if (has_trait(algorithm.parameters[i], KILN_PARAMETER_AT_MOST)) continue;
    if (const auto implied = implied_size(algorithm, size, i, arguments))
      least = std::min(*implied, least.value_or(*implied));
  }
  if (!least)
    fail(KILN_ERROR_ARGUMENT, "a count on the device needs a bound, and no argument has a length to take it from");
  return *least;
}

}  // namespace

std::int64_t checked_size(std::int64_t size) {
  if (size < 0) fail(KILN_ERROR_ARGUMENT, "it is negative: {}", size);
  if (size > KILN_MAX_SIZE) fail(KILN_ERROR_LIMIT, "{} exceeds the limit of 2^48", size);
  return size;
}

std::int64_t size_in_call(const Algorithm& algorithm, int index, Arguments arguments) {
  const kiln_arg& arg = arguments[index];
  if (arg.kind == KILN_ARG_INFERRED_SIZE) return checked_size(inferred_size(algorithm, index, arguments));
  if (arg.kind == KILN_ARG_DEVICE_COUNT) {
    return checked_size(arg.integer == KILN_UNKNOWN_LENGTH ? inferred_bound(algorithm, index, arguments) : arg.integer);
  }
  if (arg.kind == KILN_ARG_NONE && has_trait(algorithm.parameters[index], KILN_PARAMETER_OPTIONAL)) return -1;
  return checked_size(integer_of(arg));
}

void check_all_is_read(const Algorithm& algorithm, int size, Arguments arguments,
                       std::span<const kiln_argument> filled) {
  for (std::size_t i = 0; i < algorithm.parameters.size(); ++i) {
    const std::optional<Extent>& extent = algorithm.extents[i];
    if (algorithm.parameters[i].role != KILN_ROLE_INPUT || !extent || extent->solve(size, 0) || !extent->mentions(size))
      continue;
    const std::optional<std::int64_t> read = extent_in_frame(*extent, filled);
    if (read && (read < length_of(arguments[i]) || is_uneven(arguments[i]))) {
      fail(KILN_ERROR_ARGUMENT,
           "parameter '{}': it has more items than the {} that the call reads; give '{}' if that is meant",
           algorithm.parameters[i].name, *read, algorithm.parameters[size].name);
    }
  }
}

}  // namespace kiln::core
