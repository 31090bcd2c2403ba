// kiln plugins check.
#include <fmt/format.h>

#include <array>

#include "kiln/conformance.hpp"
#include "output.hpp"
#include "verbs.hpp"

namespace kiln::cli {
namespace {

// In the order of conformance::Outcome.
constexpr std::array kOutcomes{"passed", "failed", "skipped"};

void check_file(const std::string& file, conformance::Options options, bool json, int skip_status) {
  Json all = Json::array();
  options.progress = [&](const conformance::Result& result) {
    const char* outcome = kOutcomes.at(static_cast<std::size_t>(result.outcome));
    all.push_back({{"algorithm", result.algorithm.empty() ? Json() : Json(result.algorithm)},
                   {"check", result.check},
                   {"outcome", outcome},
                   {"detail", result.detail},
                   {"needs_gpu", result.needs_gpu}});
    if (json) return;
    fmt::print("{:7}  {}{}{}{}{}\n", outcome, result.algorithm, result.algorithm.empty() ? "" : ": ", result.check,
               result.detail.empty() ? "" : ": ", result.detail);
    std::fflush(stdout);
  };
  const conformance::Result overall = conformance::summarize(conformance::check_plugin(file, options));
  options.progress(overall);
  if (json) print_json(all);
  if (overall.outcome == conformance::Outcome::failed) throw CLI::RuntimeError(kFailed);
  if (overall.outcome == conformance::Outcome::skipped) throw CLI::RuntimeError(skip_status);
}

}  // namespace

void add_check_verb(CLI::App& plugins, const CLI::Option& json) {
  struct Given {
    bool json = false;
    int skip_status = 0;
    std::string file;
    conformance::Options options;
  };
  const auto given = std::make_shared<Given>();

  CLI::App& check = *plugins.add_subcommand("check", "Test a plugin from its parameter table");
  check.add_option("file", given->file, "The plugin")->required();
  check.add_option("--arch", given->options.architectures, "Architectures to compile for, such as 80,90")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  check.add_option("--type", given->options.item_type, "The items' type, where the table leaves it open")
      ->capture_default_str();
  check
      .add_option_function<int>(
          "--timeout", [given](int seconds) { given->options.time_limit = std::chrono::seconds(seconds); },
          "Seconds after which the plugin's code counts as hung")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 1'000'000))
      ->default_str(std::to_string(given->options.time_limit.count()));
  check.add_option("--skip-status", given->skip_status, "The exit status if nothing failed but checks lacked a GPU")
      ->check(CLI::Range(0, 255))
      ->capture_default_str();
  check.add_flag("--json", given->json, "Print JSON");
  check.callback(
      [given, &json] { check_file(given->file, given->options, given->json || json.count() > 0, given->skip_status); });
}

}  // namespace kiln::cli
