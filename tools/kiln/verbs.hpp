// Each group of verbs adds its subcommands, whose callbacks do the work. A verb fails by throwing: an exception's text
// goes to standard error, and CLI::RuntimeError only sets the exit code.
#pragma once

#include <CLI/CLI.hpp>

namespace kiln::cli {

constexpr int kFailed = 1;
constexpr int kMisused = 2;

// An option that may be repeated, or given values between commas. It leaves the next word to the positionals.
inline CLI::Option* add_list(CLI::App& verb, const char* name, std::vector<std::string>& values, const char* help) {
  return verb.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
}

void add_cache_verbs(CLI::App& app);
void add_plugin_verbs(CLI::App& app);
// `json` is the flag of `plugins`, which may come before `check`.
void add_check_verb(CLI::App& plugins, const CLI::Option& json);
void add_warm_verb(CLI::App& app);
void add_doctor_verb(CLI::App& app);

}  // namespace kiln::cli
