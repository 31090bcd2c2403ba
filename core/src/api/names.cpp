// The names of the C API's enumerations, from which the command and the Python package make their own.
#include <array>
#include <bit>

#include "descriptors/builtin.hpp"
#include "kiln/c/iterator.h"
#include "kiln/c/parameter.h"

namespace {

template <std::size_t N>
const char* name_at(const std::array<const char*, N>& names, int index) {
  return static_cast<unsigned>(index) < N ? names[index] : nullptr;
}

}  // namespace

const char* kiln_role_name(int role) {
  return name_at<KILN_ROLE_FLAG + 1>({"input", "output", "update", "pointer", "value", "operator", "size", "flag"},
                                     role);
}

const char* kiln_trait_name(uint32_t trait) {
  static constexpr std::array kNames{
      "optional", "typed",     "integers", "fold",   "ordering", "count",   "unchanged_in_place",
      "indexed",  "on_device", "at_most",  "sorted", "distinct", "numeric", "any_order"};
  static_assert(1 << (kNames.size() - 1) == KILN_PARAMETER_ANY_ORDER);
  return std::has_single_bit(trait) ? name_at(kNames, std::countr_zero(trait)) : nullptr;
}

const char* kiln_load_name(int load) {
  return name_at<KILN_LOAD_READ_ONLY + 1>({"all_levels", "global", "streaming", "volatile", "read_only"}, load);
}

const char* kiln_builtin_name(int kind) {
  return kind >= 0 && kind <= KILN_MAXIMUM ? kiln::core::builtin_name(static_cast<kiln_builtin>(kind)) : nullptr;
}
