#include "base/settings.hpp"
#include "verbs.hpp"

namespace kiln::cli {

void add_cache_verbs(CLI::App& app) {
  CLI::App& cache = *app.add_subcommand("cache", "Inspect and maintain the cache")->require_subcommand(1);
  cache.add_subcommand("path", "Print the cache's folder")->callback([] {
    fmt::print("{}\n", core::Settings().cache_dir.string());
  });
}

}  // namespace kiln::cli
