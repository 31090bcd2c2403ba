// kiln-host-bench: times the host target beside the parallel standard algorithms and a parallel copy. It needs no GPU.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>
#include <regex>
#include <thread>

#include "trial.hpp"

namespace {

struct Options {
  std::string filter;
  std::vector<std::int64_t> sizes{10'000, 1'000'000, 100'000'000};
  std::string json_file;
  bench::Method method;
};

struct Selected {
  bench::Case what;
  std::vector<std::int64_t> sizes;
};

std::vector<Selected> select_cases(const Options& options) {
  const std::regex wanted(options.filter);
  std::vector<Selected> selected;
  for (const auto& cases : {bench::fold_cases(), bench::compaction_cases(), bench::sort_cases(),
                            bench::segmented_scan_cases(), bench::segmented_sort_cases(), bench::top_k_cases()}) {
    for (const bench::Case& each : cases) {
      std::vector<std::int64_t> sizes = options.sizes;
      std::erase_if(sizes, [&](std::int64_t n) {
        return !std::regex_search(fmt::format("{} {} {}", each.algorithm, each.name, n), wanted);
      });
      if (!sizes.empty()) selected.push_back({each, sizes});
    }
  }
  return selected;
}

// Calls each case once on a few items, on all cores at once. With a cold cache, that is where they are compiled.
void build_plans(const kiln::Runtime& runtime, const std::vector<Selected>& selected) {
  std::atomic<std::size_t> next = 0;
  const auto build = [&] {
    for (std::size_t c = next++; c < selected.size(); c = next++) {
      bench::Trial trial(runtime.host(), selected[c].what.algorithm, 10'000, {.seconds = 0, .peers = false});
      selected[c].what.body(trial);
    }
  };
  std::vector<std::future<void>> builders(std::max(std::thread::hardware_concurrency(), 1U));
  for (auto& builder : builders) builder = std::async(std::launch::async, build);
  for (auto& builder : builders) builder.get();
}

void run(const Options& options) {
  const kiln::Runtime runtime;
  const std::vector<Selected> selected = select_cases(options);
  build_plans(runtime, selected);
  nlohmann::json rows;
  fmt::print("{:<48} {:>10} {:>11} {:>11} {:>7} {:>7} {:>11}\n", "case", "n", "kiln us", "std us", "x std", "of copy",
             "unstable us");
  for (const auto& [each, sizes] : selected) {
    const std::string name = each.algorithm + " " + each.name;
    for (const std::int64_t n : sizes) {
      bench::Trial trial(runtime.host(), each.algorithm, n, options.method);
      each.body(trial);
      fmt::print("{:<48} {:>10} {:>11.1f} {:>11.1f} {:>7.2f} {:>6.0f}% {:>11}\n", name, n, trial.kiln_us,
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
  if (!options.json_file.empty()) std::ofstream(options.json_file) << rows;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times the host target beside the parallel standard algorithms, and checks each result.");
  Options options;
  app.add_option("--filter", options.filter, "Run the cases whose 'ALGORITHM CASE N' matches this regular expression");
  app.add_option("--sizes", options.sizes, "The numbers of items")->delimiter(',');
  app.add_option("--json", options.json_file, "Also write the rows to this file");
  app.add_option("--seconds", options.method.seconds, "The time after which a case starts no more turns");
  app.add_flag("--alone{false}", options.method.peers, "Leave out the peers, and so the checks");
  app.add_flag("--unstable", options.method.unstable, "Also time std::sort");
  CLI11_PARSE(app, argc, argv);
  run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-host-bench: %s\n", error.what());
  return 1;
}
