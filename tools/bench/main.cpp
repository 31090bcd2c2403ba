// kiln-bench: times Kiln's public API beside CUB and a copy, and checks each result.
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <regex>
#include <thread>

#include "report.hpp"

namespace bench {
namespace {

// NVRTC parses CUB on one thread at a time, so processes share the compiling. Any failure shows again in the real run.
void rehearse(const std::vector<Case>& cases) {
  const unsigned workers = std::min(std::thread::hardware_concurrency(), 16U);
  // The cases of one algorithm and item share their kernels.
  const auto group_of = [](const Row& row) { return row.algorithm + row.name.substr(0, row.name.find(' ')); };
  std::vector<std::string> groups;
  groups.reserve(cases.size());
  for (const Case& each : cases) groups.push_back(group_of(each.row));
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  for (unsigned worker = 0; worker < workers; ++worker) {
    if (fork() != 0) continue;
    try {
      const kiln::Runtime runtime;
      for (Case each : cases) {
        const auto group = std::ranges::lower_bound(groups, group_of(each.row)) - groups.begin();
        Trial trial(runtime, nullptr, each.row, 0);
        if (group % workers == worker) each.body(trial);
      }
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  while (wait(nullptr) > 0) {
  }
}

int run(const std::string& filter, std::uint64_t seed, const std::string& json_file) {
  std::vector<Case> cases = CaseFile::all_cases(seed);
  const std::regex wanted(filter);
  std::erase_if(cases, [&](const Case& each) {
    return !std::regex_search(fmt::format("{} {} {}", each.row.algorithm, each.row.name, each.row.n), wanted);
  });
  if (cases.empty()) throw std::runtime_error("no case matches " + filter);
  std::ranges::stable_sort(cases, {}, [](const Case& each) { return each.row.algorithm; });
  rehearse(cases);

  const std::string device = kiln::device().name;
  const kiln::Runtime runtime;
  Gpu gpu;
  fmt::print("{}: a copy moves {:.0f} GB/s, and an empty kernel takes {:.2f} us\n", device, gpu.copy_bytes_per_us / 1e3,
             gpu.empty_kernel_us);
  print_heading();
  std::vector<Row> rows;
  for (Case& each : cases) {
    try {
      gpu.release_all();
      Trial trial(runtime, &gpu, each.row, seed * 1000);
      each.body(trial);
      print(each.row);
      rows.push_back(each.row);
    } catch (const std::exception& error) {
      fmt::print(stderr, "FAILED {} {} {}: {}\n", each.row.algorithm, each.row.name, each.row.n, error.what());
    }
  }
  print_summary(rows);
  if (!json_file.empty()) write_json(rows, json_file);
  return rows.size() == cases.size() ? 0 : 1;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  CLI::App app("Times Kiln beside CUB and a copy, and checks each result.");
  std::string filter;
  std::string json_file;
  std::string cached_start;
  std::uint64_t seed = 0;
  app.add_option("--filter", filter, "Run the cases whose 'ALGORITHM CASE N' matches this regular expression");
  app.add_option("--seed", seed, "Draw other sizes and data; 0 gives the documented sizes");
  app.add_option("--json", json_file, "Also write the rows to this file");
  app.add_option("--cached-start", cached_start)->group("");
  CLI11_PARSE(app, argc, argv);
  return cached_start.empty() ? bench::run(filter, seed, json_file) : bench::cached_start(cached_start);
} catch (const std::exception& error) {
  std::fprintf(stderr, "kiln-bench: %s\n", error.what());
  return 1;
}
