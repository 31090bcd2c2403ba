// kiln plugins.
#include "kiln/cpp/plugins.hpp"

#include <fmt/format.h>

#include <array>

#include "output.hpp"
#include "verbs.hpp"

namespace kiln::cli {
namespace {

// In the order of kiln_role, and of the traits' bits.
constexpr std::array kRoles{"input", "output", "update", "pointer", "value", "operator", "size", "flag"};
constexpr std::array kTraits{"optional", "typed", "integers", "fold", "ordering"};

Json or_null(const char* text) { return text != nullptr ? Json(text) : Json(); }

Json describe(const kiln_parameter& parameter) {
  Json traits = Json::array();
  for (std::size_t bit = 0; bit < kTraits.size(); ++bit) {
    if ((parameter.traits >> bit & 1) != 0) traits.push_back(kTraits[bit]);
  }
  Json arguments = Json::array();
  for (const char* argument : parameter.arguments) {
    if (argument != nullptr) arguments.push_back(argument);
  }
  return {{"name", parameter.name},
          {"role", kRoles.at(parameter.role)},
          {"traits", traits},
          {"type", or_null(parameter.type)},
          {"arguments", arguments},
          {"extent", or_null(parameter.extent)},
          {"in_place", or_null(parameter.in_place)}};
}

Json describe(const Runtime& runtime, const PluginInfo& plugin) {
  Json algorithms = Json::array();
  for (const std::string& name : plugin.algorithms) {
    const kiln_algorithm_info info = runtime.algorithm(name);
    Json parameters = Json::array();
    for (const kiln_parameter& row : std::span(info.parameters, info.parameter_count)) parameters += describe(row);
    algorithms.push_back({{"name", name}, {"parameters", parameters}});
  }
  const bool loaded = plugin.error.empty();
  return {{"file", plugin.file},
          {"version", loaded ? Json(plugin.version) : Json()},
          {"error", loaded ? Json() : Json(plugin.error)},
          {"algorithms", algorithms}};
}

// All but a parameter's name and role, in words.
std::string notes(const Json& parameter) {
  auto words = parameter["traits"].get<std::vector<std::string>>();
  if (const auto arguments = parameter["arguments"].get<std::vector<std::string>>(); !arguments.empty()) {
    words.push_back(fmt::format("takes ({})", fmt::join(arguments, ", ")));
  }
  const char* type = parameter["role"] == "operator" ? "returns " : "as ";
  for (const auto& [key, label] : {std::pair{"type", type}, {"extent", "extent "}, {"in_place", "may be "}}) {
    if (!parameter[key].is_null()) words.push_back(label + parameter[key].get<std::string>());
  }
  return fmt::to_string(fmt::join(words, ", "));
}

void list(bool json) {
  const Runtime runtime;
  Json all = Json::array();
  for (const PluginInfo& plugin : plugins(runtime)) all.push_back(describe(runtime, plugin));
  if (json) return print_json(all);
  for (const Json& plugin : all) {
    const auto text = [&](const char* key) { return plugin[key].get<std::string>(); };
    if (!plugin["error"].is_null()) fmt::print("FAILED  {}\n", text("error"));
    for (const Json& algorithm : plugin["algorithms"]) {
      fmt::print("{}  {}  {}\n", algorithm["name"].get<std::string>(), text("version"), text("file"));
      Table rows;
      for (const Json& row : algorithm["parameters"]) rows.push_back({"", row["name"], row["role"], notes(row)});
      print_table(rows);
    }
  }
}

}  // namespace

void add_plugin_verbs(CLI::App& app) {
  CLI::App& plugins = *app.add_subcommand("plugins", "List the plugins, and why any failed to load");
  const CLI::Option* json = plugins.add_flag("--json")->description("Print JSON");
  plugins.callback([json, &plugins] {
    if (plugins.get_subcommands().empty()) list(json->count() > 0);
  });
  add_check_verb(plugins, *json);
}

}  // namespace kiln::cli
