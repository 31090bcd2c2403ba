// The order of the checks, and which of them can run.
#include "kiln/conformance.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "checks.hpp"
#include "sample.hpp"

namespace kiln::conformance {
namespace {

class Report {
 public:
  explicit Report(const Options& options) : options_(options) {}

  // Returns whether the check passed. It may return its detail.
  template <class Check>
  bool add(const std::string& algorithm, const std::string& name, Check&& check) {
    Result result{algorithm, name, Outcome::passed, {}};
    try {
      if constexpr (std::is_void_v<decltype(check())>) {
        check();
      } else {
        result.detail = check();
      }
    } catch (const Skip& reason) {
      result = {algorithm, name, Outcome::skipped, reason.what()};
    } catch (const std::exception& error) {
      result = {algorithm, name, Outcome::failed, error.what()};
    } catch (...) {
      result = {algorithm, name, Outcome::failed, "an exception of unknown type"};
    }
    if (options_.progress) options_.progress(result);
    results.push_back(result);
    return result.outcome == Outcome::passed;
  }

  std::vector<Result> results;

 private:
  const Options& options_;
};

// Turns one status into a Skip.
template <class Body>
auto skip_on(kiln_status status, const std::string& prefix, Body&& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.status() != status) throw;
    throw Skip(prefix + error.what());
  }
}

// A runtime that has loaded the plugin, and the targets on which it can run. Those that it lacks throw Skip.
class Bench {
 public:
  explicit Bench(const std::string& file) { runtime.load_plugin(file); }

  Executor gpu() const {
    skip_on(KILN_ERROR_NO_DEVICE, "it needs a GPU: ", [] { device(); });
    return runtime.cuda();
  }
  Executor host(const Form& form) const {
    skip_on(KILN_ERROR_UNSUPPORTED, "", [&] { runtime.host().build(form.algorithm, empty(form).args()); });
    return runtime.host();
  }
  void compile(const Form& form, int arch) const {
    const Executor on = runtime.on({KILN_TARGET_CUDA, KILN_CURRENT_DEVICE, arch});
    skip_on(KILN_ERROR_UNSUPPORTED, "", [&] { on.precompile(form.algorithm, empty(form).args()); });
  }

  // Lets the plugin refuse the form. Its `check` runs only in a plan, so with neither target only `describe` is asked.
  void attempt(const Form& form, int arch) const {
    const auto measure = [&](const Executor& on) {
      const Sample sample(on, form, 1000);
      on.build(form.algorithm, sample.args()).scratch_size(sample.args());
    };
    const std::array<std::function<void()>, 3> ways{
        [&] { measure(host(form)); }, [&] { measure(gpu()); },
        [&] { skip_on(KILN_ERROR_COMPILE, "", [&] { compile(form, arch); }); }};
    for (const auto& way : ways) {
      try {
        return way();
      } catch (const Skip&) {  // A later check reports it.
      }
    }
  }

  const Runtime runtime{{"KILN_PLUGIN_PATH", ""}};

 private:
  Sample empty(const Form& form) const { return {runtime.host(), form, 0}; }
};

void check_algorithm(Report& report, const std::string& file, const std::string& name, const Options& options) {
  std::optional<Bench> bench;
  std::vector<Form> forms;
  const bool callable = report.add(name, "calls", [&] {
    const kiln_algorithm_info info = bench.emplace(file).runtime.algorithm(name);
    const Form full{info.name, {info.parameters, info.parameter_count}, Type::named(options.item_type)};
    forms = accepted_forms(full, [&](const Form& form) { bench->attempt(form, options.architectures.at(0)); });
    std::string text;
    for (const Form& form : forms) text.append(text.empty() ? "" : "; ").append(form.text());
    return text;
  });
  if (!callable) return;

  // Every form for the first architecture, and the fullest for the others.
  for (const int& arch : options.architectures) {
    report.add(name, "compiles for sm_" + std::to_string(arch), [&] {
      for (const Form& form : std::span(forms).first(&arch == options.architectures.data() ? forms.size() : 1)) {
        bench->compile(form, arch);
      }
    });
  }
  const auto each_form = [&](const char* title, const std::function<void(const Form&)>& check) {
    report.add(name, title, [&] { std::ranges::for_each(forms, check); });
  };
  each_form("host variant", [&](const Form& form) { check_host_variant(bench->host(form), form); });
  each_form("empty input", [&](const Form& form) { check_empty_input(bench->gpu(), form); });
  each_form("dirty scratch", [&](const Form& form) { check_dirty_scratch(bench->gpu(), form); });
  each_form("graph replay", [&](const Form& form) { check_graph_replay(bench->gpu(), form); });
  each_form("agrees with host", [&](const Form& form) { check_agreement(bench->gpu(), bench->host(form), form); });
}

}  // namespace

std::vector<Result> check_plugin(const std::string& file, const Options& options) {
  Report report(options);
  PluginInfo plugin;
  const bool loads = report.add("", "ABI", [&] {
    const std::vector<PluginInfo> all = plugins(Bench(file).runtime);
    plugin = *std::ranges::find(all, std::filesystem::canonical(file).string(), &PluginInfo::file);
  });
  if (!loads) return report.results;

  report.add("", "exports", [&] { check_exports(plugin.file); });
  for (std::size_t i = 0; i < plugin.algorithms.size(); ++i) {
    report.add(plugin.algorithms[i], "repeatable recipe", [&] { check_recipe(plugin.file, i, options.architectures); });
    check_algorithm(report, plugin.file, plugin.algorithms[i], options);
  }
  return report.results;
}

}  // namespace kiln::conformance
