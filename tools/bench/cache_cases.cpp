// The cache at scale: with many entries, many builders and many builds.
#include <fcntl.h>
#include <kiln/c/cache.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>

#include "overhead.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

constexpr int kEntries = 10'000;
constexpr int kThreads = 8;

// A cache that starts with one build of the algorithm. The programs that this process starts use it too.
class OwnCache {
 public:
  explicit OwnCache(const char* algorithm) : algorithm_(algorithm) {
    if (const char* given = std::getenv("KILN_CACHE_DIR")) previous_ = given;
    setenv("KILN_CACHE_DIR", folder_.c_str(), 1);
    build_variant(0);
  }
  OwnCache(const OwnCache&) = delete;
  OwnCache& operator=(const OwnCache&) = delete;
  ~OwnCache() {
    setenv("KILN_CACHE_DIR", previous_.c_str(), 1);
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  void build_variant(int variant) const { build(runtime_.cuda(), algorithm_, peer::Item::u32, variant); }

  // Builds `count` new variants, and returns the time.
  double build_new(int count, int threads) {
    const int end = next_ + count;
    const double time = wall_us([&] {
      std::vector<std::future<void>> workers(threads);
      for (auto& worker : workers) {
        worker = std::async(std::launch::async, [&] {
          for (int variant = next_++; variant < end; variant = next_++) build_variant(variant);
        });
      }
      for (auto& worker : workers) worker.get();
    });
    next_ = end;
    return time;
  }

  // Adds entries of a small cubin's size.
  void fill(int entries) const {
    const std::string bytes(20'000, 'x');
    for (int i = 0; i < entries; ++i) {
      const std::string number = std::to_string(i);
      const kiln_key_part part{"number", number.c_str()};
      const kiln_cache_key key{sizeof key, "kiln-bench", "sm_90", "none", &part, 1};
      kiln::check(kiln_cache_put(runtime_.get(), &key, bytes.data(), bytes.size(), 0));
    }
  }

 private:
  const char* algorithm_;
  const fs::path folder_ = fs::temp_directory_path() / fmt::format("kiln-bench-cache-{}", getpid());
  const kiln::Runtime runtime_{{"KILN_CACHE_DIR", folder_}, {"KILN_CACHE_MAX_SIZE", "1GiB"}};
  std::string previous_;
  std::atomic<int> next_ = 1;
};

double median_of_five(const std::function<double()>& measure) {
  std::vector<double> times(5);
  std::ranges::generate(times, measure);
  return median(times);
}

// The whole life of `kiln cache VERB --json`.
double time_command(const char* verb) {
  const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("kiln");
  std::array<const char*, 5> words{program.c_str(), "cache", verb, "--json", nullptr};
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  int status = -1;
  const double time = wall_us([&] {
    pid_t child = 0;
    if (posix_spawn(&child, words[0], &quiet, nullptr, const_cast<char**>(words.data()), environ) == 0)
      waitpid(child, &status, 0);
  });
  posix_spawn_file_actions_destroy(&quiet);
  if (status != 0) throw std::runtime_error(fmt::format("{} cache {} failed", program.string(), verb));
  return time;
}

double resident_mib() {
  double size = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * getpagesize() / (1 << 20);
}

// The peer is the same number of builds, one by one.
void eight_at_once(OwnCache& cache, Row& row) {
  row.kiln_us = median_of_five([&] { return cache.build_new(kThreads, kThreads); });
  row.peer_us = cache.build_new(kThreads, 1);
}

// A runtime keeps its latest few hundred plans, so memory must be flat over the second half. The row shows the time
// for each build.
void flat_memory(OwnCache& cache, Row& row) {
  constexpr int kStages = 4;
  constexpr double kAllowedMib = 16;
  std::array<double, kStages> resident{};
  for (double& after_stage : resident) {
    row.kiln_us += cache.build_new(static_cast<int>(row.n) / kStages, kThreads) / static_cast<double>(row.n);
    after_stage = resident_mib();
  }
  fmt::print("resident memory after each quarter of {} builds: {:.1f} MiB\n", row.n, fmt::join(resident, ", "));
  if (resident.back() - resident[kStages / 2 - 1] > kAllowedMib) throw std::runtime_error("memory keeps growing");
}

void add_cases(Cases& cases) {
  const auto add = [&](const std::string& name, std::int64_t n, const char* algorithm,
                       const std::function<void(OwnCache&, Row&)>& body) {
    cases.add("cache", name, n, [=](Trial& trial) {
      if (trial.gpu == nullptr) return;
      OwnCache cache(algorithm);
      body(cache, trial.row);
    });
  };
  const auto add_on_full = [&](const std::string& name, const std::function<double()>& measure) {
    add(name, kEntries, "scan", [=](OwnCache& cache, Row& row) {
      cache.fill(kEntries);
      row.kiln_us = median_of_five(measure);
    });
  };
  add_on_full("cached start", [] { return time_cached_start("scan"); });
  add_on_full("kiln cache list", [] { return time_command("list"); });
  add_on_full("kiln cache stats", [] { return time_command("stats"); });
  add("eight builds at once", kThreads, "scan", eight_at_once);
  add("flat memory", 1000, "for_each", flat_memory);  // which links soonest
}

const CaseFile kCaseFile(add_cases);

}  // namespace
}  // namespace bench
