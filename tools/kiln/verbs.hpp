// Each group of verbs adds its subcommands, whose callbacks do the work. A verb fails by throwing: an exception's text
// goes to standard error, and CLI::RuntimeError only sets the exit code.
#pragma once

#include <CLI/CLI.hpp>

namespace kiln::cli {

constexpr int kFailed = 1;
constexpr int kMisused = 2;

void add_cache_verbs(CLI::App& app);
void add_plugin_verbs(CLI::App& app);

}  // namespace kiln::cli
