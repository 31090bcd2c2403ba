// The module kiln._native, and the process's runtime.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "dtypes.hpp"
#include "iterator.hpp"
#include "kiln/c/cache.h"

namespace kiln::python {
namespace {

using KeyParts = std::vector<std::pair<std::string, std::string>>;

const Runtime* opened = nullptr;

// False if the runtime is open already.
// Values are bytes, because a path need not be valid UTF-8.
bool open(const std::vector<std::pair<std::string, nb::bytes>>& given) {
  if (opened != nullptr) return false;
  Settings settings;
  for (const auto& [name, value] : given) settings.emplace_back(name, value.c_str());
  opened = new Runtime(settings);
  return true;
}

// The names in one of core's enumerations, whose numbers run from 0.
nb::list names_of(const char* (*name_of)(int)) {
  nb::list names;
  for (int number = 0; name_of(number) != nullptr; ++number) names.append(name_of(number));
  return names;
}

nb::list trait_names(std::uint32_t traits) {
  nb::list names;
  for (std::uint32_t trait = 1; trait != 0; trait <<= 1U) {
    if (const char* name = kiln_trait_name(traits & trait)) names.append(name);
  }
  return names;
}

// The arguments of a call in which each size is `value`, and all else is left out.
std::vector<kiln_arg> only_sizes(const kiln_algorithm_info& info, std::int64_t value) {
  std::vector<kiln_arg> args;
  for (const kiln_parameter& p : std::span(info.parameters, info.parameter_count))
    args.push_back(p.role == KILN_ROLE_SIZE ? kiln_arg_integer(value) : kiln_arg_none());
  return args;
}

// Whether the table gives a parameter one item at any size. Every other extent is above 1 when each size is 2.
bool has_one_item(const Runtime& from, const kiln_algorithm_info& info, std::size_t parameter) {
  const std::vector<kiln_arg> args = only_sizes(info, 2);
  std::int64_t items = 0;
  check(kiln_parameter_extent(from.get(), info.name, args.data(), args.size(), parameter, &items));
  return items == 1;
}

// Whether core can take this parameter's value from the length of an array. If so, the extent of that array follows its
// length when the size is left to be inferred.
bool can_be_inferred(const Runtime& from, const kiln_algorithm_info& info, std::size_t size) {
  if (info.parameters[size].role != KILN_ROLE_SIZE) return false;
  const auto follows = [&](std::size_t array, std::int64_t length) {
    std::vector<kiln_arg> args = only_sizes(info, 1);
    args[size] = kiln_arg_inferred_size();
    args[array] = kiln_arg_array(kiln_type_scalar(KILN_UINT8), nullptr, length);
    std::int64_t items = 0;
    const kiln_status status = kiln_parameter_extent(from.get(), info.name, args.data(), args.size(), array, &items);
    return status == KILN_OK && items == length;
  };
  for (std::size_t array = 0; array < info.parameter_count; ++array) {
    if (follows(array, KILN_MAX_SIZE) && follows(array, KILN_MAX_SIZE - 1)) return true;
  }
  return false;
}

// The description, and a row for each parameter as in kiln._tables.Declared. Unless `opens` is set, a runtime that is
// not open yet stays so, and a temporary one finds the plugin.
nb::tuple table(const std::string& algorithm, bool opens) {
  std::optional<Runtime> temporary;
  const Runtime& from = opens || opened != nullptr ? runtime() : temporary.emplace();
  const kiln_algorithm_info info = from.algorithm(algorithm);
  const auto text = [](const char* given) {
    const std::string_view view = given != nullptr ? given : "";
    return checked(PyUnicode_DecodeUTF8(view.data(), std::ssize(view), "replace"));
  };
  nb::list rows;
  for (std::size_t i = 0; i < info.parameter_count; ++i) {
    const kiln_parameter& p = info.parameters[i];
    rows.append(nb::make_tuple(p.name, static_cast<int>(p.role), nb::tuple(trait_names(p.traits)), text(p.type),
                               text(p.extent), has_one_item(from, info, i), can_be_inferred(from, info, i),
                               text(p.in_place), text(info.parameter_descriptions[i])));
  }
  return nb::make_tuple(text(info.description), rows);
}

// For each parameter: the type of its items or its result, an operator's arguments, and whether it updates the first.
nb::list infer_types(const std::string& algorithm, const nb::list& arguments) {
  std::vector<kiln_arg> args;
  for (const nb::handle argument : arguments) {
    if (nb::isinstance<Type>(argument)) {
      const bool is_value = runtime().algorithm(algorithm).parameters[args.size()].role == KILN_ROLE_VALUE;
      args.push_back((is_value ? kiln_arg_value : kiln_arg_pointer)(nb::cast<const Type&>(argument).get(), nullptr));
    } else if (nb::isinstance<Iterator>(argument)) {
      args.push_back(kiln_arg_iterator(nb::cast<const Iterator&>(argument).get()));
    } else if (nb::isinstance<NativeOperator>(argument)) {
      args.push_back(kiln_arg_operator(nb::cast<const NativeOperator&>(argument).handle.get()));
    } else {
      args.push_back(argument.is_none() ? kiln_arg_none() : kiln_arg_integer(0));
    }
  }
  const auto take = [](const kiln_type* owned) {
    const Type type(owned);
    kiln_type_release(owned);
    return type ? nb::cast(type) : nb::none();
  };
  nb::list rows;
  for (std::size_t i = 0; i < args.size(); ++i) {
    kiln_parameter_types types{};
    types.size = sizeof types;
    check(kiln_infer_types(runtime().get(), algorithm.c_str(), args.data(), args.size(), i, &types));
    nb::list taken;
    for (const kiln_type* type : types.arguments) {
      if (type != nullptr) taken.append(take(type));
    }
    rows.append(nb::make_tuple(take(types.type), taken, types.updates != 0));
  }
  return rows;
}

template <class Access>
void access_cache(const std::string& toolchain, const KeyParts& parts, Access&& access) {
  std::vector<kiln_key_part> plain;
  for (const auto& [label, value] : parts) plain.push_back({label.c_str(), value.c_str()});
  const kiln_cache_key key{sizeof key, "python", nullptr, toolchain.c_str(), plain.data(), plain.size()};
  kiln_runtime* const handle = runtime().get();
  const nb::gil_scoped_release unlocked;
  check(access(handle, &key));
}

std::optional<std::string> cache_get(const std::string& toolchain, const KeyParts& parts) {
  const kiln_blob* blob = nullptr;
  access_cache(toolchain, parts, [&](auto* handle, auto* key) { return kiln_cache_get(handle, key, &blob); });
  if (blob == nullptr) return std::nullopt;
  const std::unique_ptr<const kiln_blob, decltype(&kiln_blob_release)> owner(blob, kiln_blob_release);
  return std::string(static_cast<const char*>(kiln_blob_data(blob)), kiln_blob_size(blob));
}

void cache_put(const std::string& toolchain, const KeyParts& parts, const std::string& text,
               std::uint64_t microseconds) {
  access_cache(toolchain, parts, [&](auto* handle, auto* key) {
    return kiln_cache_put(handle, key, text.data(), text.size(), microseconds);
  });
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise_in_python(error);
  }
}

}  // namespace

const Runtime& runtime() {
  if (opened == nullptr) package_function("kiln._runtime", "open_default")();
  return *opened;
}

void raise_in_python(const Error& error) {
  try {
    const nb::bytes message(error.what());
    const nb::object exception =
        package_function("kiln._errors", "from_status")(kiln_status_name(error.status()), message);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error& other) {
    other.restore();
  }
}

}  // namespace kiln::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace kiln::python;
  nb::set_leak_warnings(false);  // The caches last as long as the process.
  nb::register_exception_translator(translate);
  import_numpy();
  bind_descriptors(module);
  bind_algorithms(module);

  module.attr("VERSION") = kiln_version();
  module.attr("BUILTINS") = names_of(kiln_builtin_name);
  module.attr("LOADS") = names_of(kiln_load_name);
  module.attr("ROLES") = names_of(kiln_role_name);
  module.def("open", kiln::python::open);
  module.def("load_plugin", [](const std::string& file) { runtime().load_plugin(file); });
  module.def("counters", [] {
    const kiln_counters counters = runtime().counters();
    return nb::make_tuple(counters.kernel_compiles, counters.operand_compiles, counters.links, counters.cache_hits);
  });
  module.def("table", table);
  module.def("infer_types", infer_types);
  module.def("cache_get", cache_get);
  module.def("cache_put", cache_put);
}
