// kiln plugins.
#include "kiln/cpp/plugins.hpp"

#include <fmt/format.h>

#include "output.hpp"
#include "verbs.hpp"

namespace kiln::cli {
namespace {

Json or_null(const char* text) { return text != nullptr ? Json(text) : Json(); }

Json describe(const kiln_parameter& parameter, const char* description) {
  Json traits = Json::array();
  for (std::uint32_t trait = 1; trait != 0; trait <<= 1U) {
    const char* const name = kiln_trait_name(trait);
    if ((parameter.traits & trait) != 0 && name != nullptr) traits.push_back(name);
  }
  Json arguments = Json::array();
  for (const char* argument : parameter.arguments) {
    if (argument != nullptr) arguments.push_back(argument);
  }
  return {{"name", parameter.name},
          {"role", kiln_role_name(parameter.role)},
          {"traits", traits},
          {"type", or_null(parameter.type)},
          {"arguments", arguments},
          {"extent", or_null(parameter.extent)},
          {"in_place", or_null(parameter.in_place)},
          {"description", description}};
}

Json describe(const Runtime& runtime, const PluginInfo& plugin) {
  Json algorithms = Json::array();
  for (const std::string& name : plugin.algorithms) {
    const kiln_algorithm_info info = runtime.algorithm(name);
    Json parameters = Json::array();
    for (std::size_t i = 0; i < info.parameter_count; ++i) {
      parameters += describe(info.parameters[i], info.parameter_descriptions[i]);
    }
    algorithms.push_back({{"name", name}, {"description", info.description}, {"parameters", parameters}});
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

// Prints a description in lines that fit a terminal.
void print_wrapped(const std::string& text, std::size_t indent) {
  constexpr std::size_t kWidth = 100;
  for (std::string_view rest : lines_of(text)) {
    while (!rest.empty()) {
      const bool fits = indent + rest.size() <= kWidth;
      const std::size_t end = fits ? rest.size() : std::min(rest.rfind(' ', kWidth - indent), rest.size());
      fmt::print("{:{}}{}\n", "", indent, rest.substr(0, end));
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
}

// Each parameter has a row of a table, and its description under that.
void print_parameters(const Json& parameters) {
  Table rows;
  for (const Json& row : parameters) rows.push_back({"", row["name"], row["role"], notes(row)});
  const std::vector<std::string> lines = aligned(rows);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    fmt::print("{}\n", lines[i]);
    print_wrapped(parameters[i]["description"], 6);
  }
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
      print_wrapped(algorithm["description"], 2);
      print_parameters(algorithm["parameters"]);
      fmt::print("\n");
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
