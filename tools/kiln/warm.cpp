// kiln warm.
#include <algorithm>
#include <charconv>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "cuda/toolkit.hpp"
#include "kiln/c/cache.h"
#include "output.hpp"
#include "shapes.hpp"
#include "stores.hpp"
#include "verbs.hpp"
#include "workers.hpp"

namespace kiln::cli {
namespace {

using core::fail;

struct Options {
  std::vector<std::string> archs;
  std::vector<std::string> algorithms;
  std::vector<std::string> types;
  std::vector<std::string> sources;
  std::string only;
  unsigned processes = std::clamp(std::thread::hardware_concurrency(), 1U, 32U);
  bool json = false;
};

// Throws KILN_ERROR_UNSUPPORTED or KILN_ERROR_NOT_FOUND if it does not apply here.
struct Job {
  std::string name;
  std::function<void()> run;
};

// 0 for the host, and -1 for what is no architecture.
int parse_arch(std::string_view text) {
  if (text == "host") return 0;
  if (text.starts_with("sm_")) text.remove_prefix(3);
  int arch = 0;
  return std::from_chars(text.begin(), text.end(), arch).ptr == text.end() && arch >= core::cuda::kOldestArch &&
                 arch < 1000
             ? arch
             : -1;
}

// The driver does not survive a fork, so this process must not start it.
int arch_of_gpu() {
  const Outcome asked = run_in_processes("asking the driver", 1, 1, [](std::size_t) {
                          return Outcome{.count = static_cast<std::uint64_t>(device().arch)};
                        }).front();
  if (asked.count == 0)
    fail(KILN_ERROR_NO_DEVICE, "name a target with --arch, because there is no GPU: {}", asked.reason);
  return static_cast<int>(asked.count);
}

void warm_shapes(const Runtime& runtime, kiln_target target, const kiln_algorithm_info& algorithm, const Type& item) {
  bool accepted = false;
  std::string refusal;
  for (const std::vector<kiln_arg>& args : common_calls(algorithm, item)) {
    const kiln_status status = kiln_cache_warm(runtime.get(), target, algorithm.name, args.data(), args.size());
    if (status == KILN_ERROR_ARGUMENT || status == KILN_ERROR_TYPE || status == KILN_ERROR_UNSUPPORTED) {
      if (refusal.empty()) refusal = kiln_last_error();
    } else {
      check(status);
      accepted = true;
    }
  }
  if (!accepted) throw Error(KILN_ERROR_UNSUPPORTED, refusal);
}

class Warmer {
 public:
  explicit Warmer(const Options& options) : options_(options) {
    for (const std::string& name : options.archs) archs_.insert(parse_arch(name));
    if (archs_.empty()) archs_.insert(arch_of_gpu());
    for (const std::string& name : options.algorithms) runtime_.algorithm(name);
    if (options.only != "recorded") add_shapes();
    if (options.only != "shapes") add_recorded();
  }

  Outcome run(std::size_t index) const {
    const std::uint64_t before = builds();
    try {
      jobs[index].run();
    } catch (const Error& error) {
      if (error.status() != KILN_ERROR_UNSUPPORTED && error.status() != KILN_ERROR_NOT_FOUND) throw;
      return {Outcome::Kind::skipped, 0, error.what()};
    }
    return {.count = builds() - before};
  }

  std::vector<Job> jobs;

 private:
  void add(const std::string& name, int arch, const std::function<void(kiln_target)>& work) {
    const kiln_target target =
        arch == 0 ? kiln_target_host() : kiln_target{KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, arch};
    jobs.push_back(
        {arch == 0 ? name + " for the host" : fmt::format("{} for sm_{}", name, arch), [=] { work(target); }});
  }

  std::vector<std::string> algorithms() const {
    if (!options_.algorithms.empty()) return options_.algorithms;
    std::vector<std::string> all;
    for (const PluginInfo& plugin : plugins(runtime_)) {
      if (!plugin.error.empty()) fmt::print(stderr, "kiln: {}\n", plugin.error);
      all.insert(all.end(), plugin.algorithms.begin(), plugin.algorithms.end());
    }
    if (all.empty()) fail(KILN_ERROR_NOT_FOUND, "there are no plugins; see `kiln doctor`");
    return all;
  }

  void add_shapes() {
    for (const std::string& name : algorithms()) {
      const kiln_algorithm_info algorithm = runtime_.algorithm(name);
      for (const std::string& type : options_.types.empty() ? common_item_types(algorithm) : options_.types) {
        const auto work = [this, algorithm, item = Type::named(type)](kiln_target target) {
          warm_shapes(runtime_, target, algorithm, item);
        };
        for (const int arch : archs_) {
          if (arch != 0) add(fmt::format("{} of {}", name, type), arch, work);
        }
      }
    }
  }

  void add_recorded() {
    const Filter programs{options_.algorithms, {}, {"program"}, {}};
    std::set<std::string> seen;  // One call may have been built for many targets.
    for (const std::string& source : options_.sources.empty() ? std::vector<std::string>{""} : options_.sources) {
      const core::Store store = Source(source).open();
      warn_of(read_each(store, programs.apply(store.list()), "reading", [&](const core::Entry& entry) {
        if (!seen.insert(entry.request).second) return;
        const auto work = [this, request = entry.request](kiln_target target) {
          check(kiln_cache_rebuild(runtime_.get(), target, request.c_str()));
        };
        for (const int arch : archs_) add("the call of entry " + entry.key.hash().tag(), arch, work);
      }));
    }
  }

  std::uint64_t builds() const {
    const kiln_counters counters = runtime_.counters();
    return counters.kernel_compiles + counters.operand_compiles + counters.links;
  }

  const Options& options_;
  const Runtime runtime_{{"KILN_CACHE_BUNDLES", ""}};  // What a bundle supplied would not reach the cache.
  std::set<int> archs_;
};

void warm(const Options& options) {
  if (core::Settings().cache_disabled) fail(KILN_ERROR_ARGUMENT, "KILN_CACHE_DISABLE is set, so nothing would be kept");
  const Warmer warmer(options);
  if (const Source cache; cache.open_or_create().database.read_only())
    fail(KILN_ERROR_SYSTEM, "{} is read-only", cache.file());
  const std::vector<Outcome> outcomes = run_in_processes("warming", warmer.jobs.size(), options.processes,
                                                         [&](std::size_t index) { return warmer.run(index); });
  std::uint64_t built = 0;
  Json skipped = Json::array();
  Json failed = Json::array();
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    built += outcomes[i].count;
    if (outcomes[i].kind == Outcome::Kind::done) continue;
    const bool failure = outcomes[i].kind == Outcome::Kind::failed;
    (failure ? failed : skipped).push_back({{"job", warmer.jobs[i].name}, {"reason", outcomes[i].reason}});
    fmt::print(stderr, "kiln: {} {}: {}\n", failure ? "cannot build" : "skipped", warmer.jobs[i].name,
               outcomes[i].reason);
  }
  if (options.json) {
    print_json({{"jobs", outcomes.size()}, {"built", built}, {"skipped", skipped}, {"failed", failed}});
  } else {
    fmt::print("Jobs: {}, of which {} skipped and {} failed. New entries: {}.\n", outcomes.size(), skipped.size(),
               failed.size(), built);
  }
  if (!failed.empty()) throw CLI::RuntimeError(kFailed);
}

}  // namespace

void add_warm_verb(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("warm", "Compile the common shapes, and rebuild recorded calls, ahead of time");
  const auto options = std::make_shared<Options>();
  add_list(verb, "--arch", options->archs, "Build for these, such as sm_80,sm_90 or host; by default for this GPU")
      ->check([](const std::string& text) {
        return parse_arch(text) < 0 ? "'" + text + "' is not host, or sm_75 or newer" : "";
      });
  add_list(verb, "--algorithm", options->algorithms, "Only these algorithms");
  add_list(verb, "--type", options->types,
           "Shapes for these items, such as float32,float3; by default for all of 1, 2, 4 and 8 bytes");
  add_list(verb, "--from", options->sources,
           "Take the recorded calls from this bundle or cache folder; by default from the cache")
      ->delimiter('\0')
      ->type_name("PATH");
  verb.add_option("--only", options->only, "Do one half of the work")->check(CLI::IsMember({"shapes", "recorded"}));
  verb.add_option("-j,--jobs", options->processes, "How many processes compile")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  verb.add_flag("--json", options->json, "Print JSON");
  verb.callback([options] { warm(*options); });
}

}  // namespace kiln::cli
