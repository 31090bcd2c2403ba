// The order of the checks, and which of them can run.
#include "kiln/conformance.hpp"

#include <algorithm>
#include <filesystem>

#include "bench.hpp"
#include "isolation.hpp"

namespace kiln::conformance {
namespace {

class Report {
 public:
  struct Verdict {
    Outcome outcome;
    bool died;  // so the code that it ran is not safe to run in this process
  };

  explicit Report(const Options& options) : options_(options) {}

  // The check may return its detail.
  template <class Check>
  Verdict add(const std::string& algorithm, const std::string& name, Check&& check) {
    Result result{algorithm, name, Outcome::passed, {}};
    bool died = false;
    try {
      if constexpr (std::is_void_v<decltype(check())>) {
        check();
      } else {
        result.detail = check();
      }
    } catch (const Skip& reason) {
      result = {algorithm, name, Outcome::skipped, reason.what(), dynamic_cast<const NoGpu*>(&reason) != nullptr};
    } catch (const std::exception& error) {
      result = {algorithm, name, Outcome::failed, error.what()};
      died = dynamic_cast<const Died*>(&error) != nullptr;
    } catch (...) {
      result = {algorithm, name, Outcome::failed, "an exception of unknown type"};
    }
    if (options_.progress) options_.progress(result);
    results.push_back(result);
    return {result.outcome, died};
  }

  std::vector<Result> results;

 private:
  const Options& options_;
};

// Returns the first architecture for which every form compiled, or 0.
int check_compiles(Report& report, const Bench& bench, std::span<const Form> forms, const Options& options) {
  int compiled = 0;
  for (const int arch : options.architectures) {
    // Once every form has compiled for one architecture, the fullest stands for them all.
    const Report::Verdict verdict = report.add(forms[0].algorithm, "compiles for sm_" + std::to_string(arch), [&] {
      for (const Form& form : forms.first(compiled == 0 ? forms.size() : 1)) bench.compile(form, arch);
    });
    if (compiled == 0 && verdict.outcome == Outcome::passed) compiled = arch;
  }
  return compiled;
}

// The fullest form that has a parameter with this trait, or null.
const Form* first_with(std::span<const Form> forms, std::uint32_t trait) {
  const auto found = std::ranges::find_if(forms, [&](const Form& form) { return !form.given(trait).empty(); });
  return found != forms.end() ? &*found : nullptr;
}

// The checks of what a table may promise. A table that does not have the trait gets no such check.
struct Promise {
  const char* title;
  std::uint32_t trait;
  void (*check)(const Executor&, const Form&);
};
constexpr std::array kPromises{Promise{"device counts", KILN_PARAMETER_ON_DEVICE, check_device_counts},
                               Promise{"short outputs", KILN_PARAMETER_AT_MOST, check_short_outputs}};

void check_algorithm(Report& report, const std::string& file, const std::string& name, const Options& options) {
  std::optional<Bench> bench;
  std::vector<Form> forms;
  const Report::Verdict calls = report.add(name, "calls", [&] {
    const kiln_algorithm_info info = bench.emplace(file, options.time_limit).runtime.algorithm(name);
    const Form full{
        bench->runtime.get(), info.name, {info.parameters, info.parameter_count}, Type::named(options.item_type)};
    forms = accepted_forms(full, [&](const Form& form) { bench->attempt(form, options.architectures.at(0)); });
    std::string text;
    for (const Form& form : forms) text.append(text.empty() ? "" : "; ").append(form.text());
    return text;
  });
  if (calls.outcome != Outcome::passed) return;

  const auto each_form = [&](const std::string& title, const std::function<void(const Form&)>& check) {
    return report.add(name, title, [&] { std::ranges::for_each(forms, check); });
  };
  const int arch = check_compiles(report, *bench, forms, options);
  const Report::Verdict launches = each_form("launch arguments", [&](const Form& form) {
    if (arch == 0) throw Skip("the kernels did not compile");
    bench->rehearse(form, arch, false);
    if (&form == first_with(forms, KILN_PARAMETER_ON_DEVICE)) bench->rehearse(form, arch, true);
  });
  const Report::Verdict variant = each_form("host variant", [&](const Form& form) {
    const Executor host = bench->host(form);
    isolated(options.time_limit, [&] { check_host_variant(host, form); });
  });
  for (const Promise& promise : kPromises) {
    const Form* const form = first_with(forms, promise.trait);
    if (form == nullptr) continue;
    report.add(name, promise.title + std::string(" on the host"), [&] {
      if (variant.died) throw Skip("the host variant does not return");
      const Executor host = bench->host(*form);
      isolated(options.time_limit, [&] { promise.check(host, *form); });
    });
  }

  // The rest run in this process. A kernel that is given the wrong arguments could spoil the GPU for every later check.
  const auto gpu = [&] {
    if (launches.outcome == Outcome::failed) throw Skip("the check of the launch arguments failed");
    return bench->gpu();
  };
  each_form("empty input", [&](const Form& form) { check_empty_input(gpu(), form); });
  each_form("dirty scratch", [&](const Form& form) { check_dirty_scratch(gpu(), form); });
  each_form("graph replay", [&](const Form& form) { check_graph_replay(gpu(), form); });
  each_form("agrees with host", [&](const Form& form) {
    if (variant.died) throw Skip("the host variant does not return");
    const Executor host = bench->host(form);
    check_agreement(gpu(), host, form);
  });
  for (const Promise& promise : kPromises) {
    if (first_with(forms, promise.trait) == nullptr) continue;
    each_form(promise.title + std::string(" on the GPU"), [&](const Form& form) {
      if (!form.given(promise.trait).empty()) promise.check(gpu(), form);
    });
  }
}

}  // namespace

std::vector<Result> check_plugin(const std::string& file, const Options& options) {
  Report report(options);
  PluginInfo plugin;
  const Report::Verdict loads = report.add("", "ABI", [&] {
    isolated(options.time_limit, [&] { const Bench trial(file, options.time_limit); });
    // A listing opens every file on the search path, and only this one has been tried in isolation.
    const Runtime alone{{"KILN_PLUGIN_PATH", ""}};
    alone.load_plugin(file);
    const std::vector<PluginInfo> all = plugins(alone);
    plugin = *std::ranges::find(all, std::filesystem::canonical(file).string(), &PluginInfo::file);
  });
  if (loads.outcome != Outcome::passed) return report.results;

  report.add("", "exports", [&] { check_exports(plugin.file); });
  for (std::size_t i = 0; i < plugin.algorithms.size(); ++i) {
    const Report::Verdict recipe = report.add(plugin.algorithms[i], "repeatable recipe", [&] {
      isolated(options.time_limit, [&] { check_recipe(plugin.file, i, options.architectures); });
    });
    if (!recipe.died) check_algorithm(report, plugin.file, plugin.algorithms[i], options);
  }
  return report.results;
}

Result summarize(const std::vector<Result>& results) {
  const auto count = [&](Outcome outcome) { return std::ranges::count(results, outcome, &Result::outcome); };
  const auto without_gpu = std::ranges::count_if(results, &Result::needs_gpu);
  Result summary{"", "overall", Outcome::passed,
                 std::to_string(count(Outcome::passed)) + " passed, " + std::to_string(count(Outcome::failed)) +
                     " failed, " + std::to_string(count(Outcome::skipped)) + " skipped",
                 without_gpu > 0};
  if (summary.needs_gpu) {
    summary.outcome = Outcome::skipped;
    summary.detail += ", of which " + std::to_string(without_gpu) + " for want of a GPU";
  }
  if (count(Outcome::failed) > 0) summary.outcome = Outcome::failed;
  return summary;
}

}  // namespace kiln::conformance
