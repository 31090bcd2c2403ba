// kiln-host-bench: times the host target beside the parallel standard algorithms and a parallel copy. It needs no GPU.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

#include "trial.hpp"

namespace {

struct Options {
  std::string filter;
  std::vector<std::int64_t> sizes{10'000, 1'000'000, 100'000'000};
  std::string json_file;
  bool alone = false;
};

void run(const Options& options) {
  const kiln::Runtime runtime;
  const std::regex wanted(options.filter);
  nlohmann::json rows;
  fmt::print("{:<40} {:>10} {:>11} {:>11} {:>7} {:>7} {:>11}\n", "case", "n", "kiln us", "std us", "x std", "of copy",
             "unstable us");
  for (const auto& cases : {bench::fold_cases(), bench::compaction_cases(), bench::sort_cases(),
                            bench::segmented_sort_cases(), bench::top_k_cases()}) {
    for (const bench::Case& each : cases) {
      const std::string name = each.algorithm + " " + each.name;
      for (const std::int64_t n : options.sizes) {
        if (!std::regex_search(fmt::format("{} {}", name, n), wanted)) continue;
        bench::Trial trial(runtime.host(), each.algorithm, n, !options.alone);
        each.body(trial);
        fmt::print("{:<40} {:>10} {:>11.1f} {:>11.1f} {:>7.2f} {:>6.0f}% {:>11}\n", name, n, trial.kiln_us,
                   trial.standard_us, trial.standard_us / trial.kiln_us, 100 * trial.copy_us / trial.kiln_us,
                   trial.unstable_us > 0 ? fmt::format("{:.1f}", trial.unstable_us) : "");
        std::fflush(stdout);
        rows.push_back({{"case", name},
                        {"n", n},
                        {"kiln_us", trial.kiln_us},
                        {"standard_us", trial.standard_us},
                        {"copy_us", trial.copy_us},
                        {"unstable_us", trial.unstable_us}});
      }
    }
  }
  if (!options.json_file.empty()) std::ofstream(options.json_file) << rows;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times the host target beside the parallel standard algorithms, and checks each result.");
  Options options;
  app.add_option("--filter", options.filter, "Run the cases whose 'ALGORITHM CASE N' matches this regular expression");
  app.add_option("--sizes", options.sizes, "The numbers of items")->delimiter(',');
  app.add_option("--json", options.json_file, "Also write the rows to this file");
  app.add_flag("--alone", options.alone, "Leave out the peers, and so the checks");
  CLI11_PARSE(app, argc, argv);
  run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-host-bench: %s\n", error.what());
  return 1;
}
