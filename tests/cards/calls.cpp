#include "calls.hpp"

#include "support/forms.hpp"

namespace test {
namespace {

// The most items that the table gives any of the call's arrays, or else the largest size.
std::int64_t largest_extent(kiln_runtime* runtime, const std::string& algorithm, const Form& form) {
  std::int64_t largest = KILN_UNKNOWN_LENGTH;
  for (std::size_t i = 0; i < form.args.size(); ++i) {
    if (form.table[i].extent == nullptr || form.args[i].kind == KILN_ARG_NONE) continue;
    std::int64_t items = 0;
    kiln::check(kiln_parameter_extent(runtime, algorithm.c_str(), form.args.data(), form.args.size(), i, &items));
    largest = std::max(largest, items);
  }
  if (largest > 1) return largest;
  for (const std::size_t size : form.sizes()) largest = std::max(largest, form.args[size].integer);
  return largest;
}

// Calls `use` once for each way to give every size in `sizes` one of the `values`.
void with_each_choice(Form& form, std::span<const std::size_t> sizes, std::span<const std::int64_t> values,
                      const std::function<void()>& use) {
  if (sizes.empty()) return use();
  for (const std::int64_t value : values) {
    form.args[sizes.front()].integer = value;
    with_each_choice(form, sizes.subspan(1), values, use);
  }
}

// The same arguments, with each size that may lie on the device as the bound of such a count.
std::vector<kiln_arg> with_device_counts(const Form& form) {
  std::vector<kiln_arg> args = form.args;
  for (const std::size_t size : form.sizes()) {
    if ((form.table[size].traits & KILN_PARAMETER_ON_DEVICE) == 0) continue;
    const auto* const address = reinterpret_cast<const void*>(std::uintptr_t{1} << 40);
    args[size] = kiln_arg_device_count(kiln_type_scalar(KILN_INT64), address, args[size].integer);
  }
  return args;
}

// Whether the parameter is an operator that makes one item out of two.
bool combines_items(const Form& form, const kiln_parameter& parameter) {
  if (parameter.role != KILN_ROLE_OPERATOR) return false;
  if ((parameter.traits & KILN_PARAMETER_FOLD) != 0) return true;
  const auto names_parameter = [&](const char* name) {
    return name != nullptr && std::ranges::count(form.table, std::string_view(name), &kiln_parameter::name) > 0;
  };
  return names_parameter(parameter.arguments[1]) && names_parameter(parameter.type);
}

}  // namespace

kiln_target card(std::string_view name, int restriction) {
  const auto* const found = std::ranges::find(stand_in::kCards, name, &stand_in::Card::name);
  REQUIRE(found != stand_in::kCards.end());
  return {KILN_TARGET_CUDA, static_cast<int>(found - stand_in::kCards.begin()), restriction};
}

std::vector<stand_in::Launch> call(const kiln::Executor& on, const std::string& algorithm, const Items& items,
                                   std::int64_t n) {
  stand_in::state().launches.clear();
  with_fullest_form(on.runtime, algorithm, items.type, [&](Form& form) {
    for (const std::size_t size : form.sizes()) form.args[size].integer = n;
    on.run(algorithm.c_str(), form.args);
  });
  return stand_in::state().launches;
}

void precompile(const kiln::Executor& on, const std::string& algorithm, const Items& items) {
  with_fullest_form(on.runtime, algorithm, items.type,
                    [&](Form& form) { on.precompile(algorithm.c_str(), form.args); });
}

std::vector<stand_in::Launch> kernels_of_every_form(const kiln::Executor& on, const std::string& algorithm,
                                                    const Items& items, std::int64_t n, const Variation& variation) {
  // From 1 to 32 is also a range of bits wide enough for radix_sort to launch all of its kernels.
  const std::array<std::int64_t, 8> values{1, 4, 32, 1000, n / 1000, n / 100, n / 4, n};
  std::vector<stand_in::Launch> all;
  with_each_form(on.runtime, algorithm, items.type, [&](Form& form) {
    for (std::size_t i = 0; i < form.args.size(); ++i) {
      if (variation.combine != nullptr && form.args[i].kind != KILN_ARG_NONE && combines_items(form, form.table[i]))
        form.args[i] = kiln::Arg(*variation.combine);
    }
    const auto args = [&] { return variation.counts_on_device ? with_device_counts(form) : form.args; };
    on.build(algorithm.c_str(), args());  // Here the plugin may refuse the whole form.
    stand_in::state().launches.clear();
    with_each_choice(form, form.sizes(), values, [&] {
      if (const std::int64_t extent = largest_extent(on.runtime, algorithm, form); extent < n / 100 || extent > n)
        return;
      try {
        on.run(algorithm.c_str(), args());
      } catch (const kiln::Error& error) {
        if (error.status() != KILN_ERROR_ARGUMENT) throw;  // The plugin may refuse these proportions.
      }
    });
    CHECK(!stand_in::state().launches.empty());
    std::set<std::string> seen;
    for (const stand_in::Launch& launch : stand_in::state().launches) {
      if (seen.insert(launch.kernel).second) all.push_back(launch);
    }
  });
  return all;
}

}  // namespace test
