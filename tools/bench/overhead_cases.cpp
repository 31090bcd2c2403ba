// What a build and a launch cost on the host. The rival that compiles at run time is measured from Python.
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "overhead.hpp"
#include "peers/basic.hpp"

namespace bench {

kiln::Plan build(const kiln::Executor& on, const std::string& algorithm, const Item& item, int variant) {
  const kiln::TypedPointer data = item.at(nullptr);
  const auto op = [&](const char* head, const char* result) {
    return item.source(fmt::format("{} {{ for (int i = 0; i < words; ++i) w(a, i) += w(b, i) ^ {}; return {}; }}", head,
                                   variant, result),
                       "f");
  };
  if (algorithm == "for_each") return on.build("for_each", data, 0, op("void f(Item& a, Item b = {})", ""));
  const std::int64_t* const numbers = nullptr;
  const kiln::Operator fold = op("Item f(Item a, Item b)", "a");
  const kiln::Operator test = item.source(
      fmt::format("bool f(Item a, Item b = {{}}) {{ return (w(a, 0) ^ {0}) < (w(b, 0) ^ {0}); }}", variant), "f");
  if (algorithm == "merge_sort") return on.build("merge_sort", data, data, 0, test);
  if (algorithm == "merge_sort,less") return on.build("merge_sort", data, data, 0, KILN_LESS);
  if (algorithm == "group_by,less") return on.build("group_by", data, data, data, data, numbers, 0, fold, KILN_LESS);
  if (algorithm == "radix_sort") return on.build("radix_sort", data, data, 0, KILN_LESS);
  if (algorithm == "segmented_sort") {
    return on.build("segmented_sort", data, data, 0, test, kiln::Arg(), kiln::Arg(), 0, numbers, numbers);
  }
  if (algorithm == "segmented_scan") return on.build("segmented_scan", data, data, 0, fold, 0, numbers, numbers);
  if (algorithm == "scan_by_key") return on.build("scan_by_key", data, data, data, 0, fold, test);
  if (algorithm == "top_k") return on.build("top_k", data, data, 0, 0, test);
  if (algorithm == "segmented_top_k") return on.build("segmented_top_k", data, data, 0, 0, numbers, numbers, test);
  if (algorithm == "expand")
    return on.build(
        "expand", data, numbers, data, numbers, 0, 0,
        item.source(fmt::format("Item f(Item a, int64 rank) {{ w(a, 0) += rank ^ {}; return a; }}", variant), "f"));
  if (algorithm == "unique") return on.build("unique", data, data, numbers, 0, test);
  if (algorithm == "run_length_encode") return on.build("run_length_encode", data, data, numbers, numbers, 0, test);
  if (algorithm == "group_by") return on.build("group_by", data, data, data, data, numbers, 0, fold, test);
  if (algorithm == "segmented_reduce") return on.build("segmented_reduce", data, data, 0, numbers, numbers, fold);
  return on.build(algorithm.c_str(), data, data, 0, fold);
}

double time_cached_start(const std::string& algorithm) {
  double time = 0;
  const std::string command = fmt::format("exec /proc/{}/exe --cached-start {}", getpid(), algorithm);
  FILE* child = popen(command.c_str(), "r");
  const bool answered = child != nullptr && std::fread(&time, sizeof(double), 1, child) == 1;
  if (child == nullptr || pclose(child) != 0 || !answered) throw std::runtime_error("the second process failed");
  return time;
}

namespace {

// With an empty cache, so that it compiles the library units too.
void first_build(Trial& trial, const Item& item) {
  trial.row.kiln_us = wall_us([&] {
    build(kiln::Runtime({{"KILN_CACHE_DISABLE", "1"}}).cuda(), trial.row.algorithm, item, 0);
  });
}

// After a build for another size of item.
void new_shape(Trial& trial, const Item& item) {
  const kiln::Runtime runtime({{"KILN_CACHE_DISABLE", "1"}});
  build(runtime.cuda(), trial.row.algorithm, peer::Item::u64, 0);
  trial.row.kiln_us = wall_us([&] { build(runtime.cuda(), trial.row.algorithm, item, 0); });
}

// With the cache on disk, as users have it, but one that has not seen these operators.
void new_operator(Trial& trial, const Item& item) {
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("kiln-bench-{}", getpid());
  {
    const kiln::Runtime runtime({{"KILN_CACHE_DIR", folder}});
    build(runtime.cuda(), trial.row.algorithm, item, 0);
    std::vector<double> times;
    for (const int variant : {1, 2, 3})
      times.push_back(wall_us([&] { build(runtime.cuda(), trial.row.algorithm, item, variant); }));
    trial.row.kiln_us = median(times);
  }
  std::filesystem::remove_all(folder);
}

void cached(Trial& trial) {
  build(trial.on, trial.row.algorithm, peer::Item::u32, 0);
  if (trial.gpu == nullptr) return;
  std::vector<double> times(5);
  for (double& time : times) time = time_cached_start(trial.row.algorithm);
  trial.row.kiln_us = median(times);
}

// The host's time for one call, from short bursts that take turns. The floor is a bare launch through the driver.
void launch_cost(Trial& trial, bool one_shot) {
  constexpr int kBurst = 20;
  const Item item(peer::Item::u32);
  const std::int64_t n = trial.row.n;
  void* in = trial.random(n * item.size);
  void* out = trial.allocate(n * item.size);
  const kiln::Operator add = item.add();
  const auto args = kiln::arg_list(item.at(in), item.at(out), n, add);
  if (trial.gpu == nullptr) return trial.on.precompile("scan", args);

  Gpu& gpu = *trial.gpu;
  const kiln::Plan plan = trial.on.build("scan", args);
  const kiln::Scratch scratch{gpu.allocate(plan.scratch_size(args)), plan.scratch_size(args)};
  peer::Temporary temporary{gpu.allocate(1 << 20), 1 << 20, gpu.stream};
  const std::array<std::function<void()>, 3> works{
      [&] { one_shot ? trial.on.run("scan", args) : plan.launch(scratch, gpu.stream, args); },
      [&] { peer::scan(temporary, item.kind, in, out, n); },
      [&] {
        if (scratch.bytes > 0) cudaMemsetAsync(scratch.memory, 0, scratch.bytes / 2, gpu.stream);
        gpu.launch_empty_kernel();
      }};
  std::array<std::vector<double>, 3> times;
  for (int round = 0; round < 300; ++round) {
    for (std::size_t i = 0; i < works.size(); ++i) {
      works[i]();  // It brings the code back into the caches.
      check(cudaStreamSynchronize(gpu.stream));
      times[i].push_back(wall_us([&] {
                           for (int call = 0; call < kBurst; ++call) works[i]();
                         }) /
                         kBurst);
    }
  }
  trial.row.kiln_us = median(times[0]);
  trial.row.peer_us = median(times[1]);
  trial.row.floor_us = median(times[2]);
}

void add_cases(Cases& cases) {
  using enum peer::Item;
  for (const std::int64_t n : {1000, 1 << 16}) {
    cases.add("scan", "host cost of a launch", n, [](Trial& trial) { launch_cost(trial, false); });
    cases.add("scan", "host cost of a one-shot call", n, [](Trial& trial) { launch_cost(trial, true); });
  }
  for (const char* algorithm :
       {"reduce", "scan", "for_each", "segmented_reduce", "unique", "merge_sort", "segmented_sort", "segmented_scan",
        "scan_by_key", "top_k", "segmented_top_k", "expand"}) {
    cases.add(algorithm, "build cached", 0, cached);
    cases.add(algorithm, "build first", 0, [](Trial& trial) {
      if (trial.gpu != nullptr) first_build(trial, u32);
    });
    cases.add(algorithm, "build new shape", 0, [](Trial& trial) {
      if (trial.gpu != nullptr) new_shape(trial, u32);
    });
    for (const Item item : {u8, u32, u64, s24}) {
      if (item.kind != u32 && std::string_view(algorithm) != "scan" && std::string_view(algorithm) != "reduce")
        continue;
      cases.add(algorithm, "build new operator " + item.name, 0, [=](Trial& trial) {
        if (trial.gpu != nullptr) new_operator(trial, item);
      });
    }
  }
  // These have no operator of the user's, or run the programs of other algorithms. With the built-in order, a plan of
  // merge_sort also holds one of radix_sort.
  for (const char* algorithm : {"radix_sort", "merge_sort,less", "run_length_encode", "group_by", "group_by,less"})
    cases.add(algorithm, "build cached", 0, cached);
}

const CaseFile kCaseFile(add_cases);

}  // namespace

int cached_start(const std::string& algorithm) {
  check(cudaFree(nullptr));  // CUDA's own start is not counted.
  const double time = wall_us([&, runtime = std::optional<kiln::Runtime>()]() mutable {
    build(runtime.emplace().cuda(), algorithm, peer::Item::u32, 0);
  });
  std::ifstream maps("/proc/self/maps");
  const std::string loaded(std::istreambuf_iterator<char>(maps), {});
  if (loaded.find("libnvrtc") != std::string::npos) throw std::runtime_error("a cached start loaded the compiler");
  return std::fwrite(&time, sizeof time, 1, stdout) == 1 ? 0 : 1;
}

}  // namespace bench
