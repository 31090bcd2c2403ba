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

void check_file(const std::string& file, conformance::Options options, bool json) {
  Json all = Json::array();
  bool failed = false;
  options.progress = [&](const conformance::Result& result) {
    const char* outcome = kOutcomes.at(static_cast<std::size_t>(result.outcome));
    failed |= result.outcome == conformance::Outcome::failed;
    all.push_back({{"algorithm", result.algorithm.empty() ? Json() : Json(result.algorithm)},
                   {"check", result.check},
                   {"outcome", outcome},
                   {"detail", result.detail}});
    if (json) return;
    fmt::print("{:7}  {}{}{}{}{}\n", outcome, result.algorithm, result.algorithm.empty() ? "" : ": ", result.check,
               result.detail.empty() ? "" : ": ", result.detail);
    std::fflush(stdout);
  };
  conformance::check_plugin(file, options);
  if (json) print_json(all);
  if (failed) throw CLI::RuntimeError(kFailed);
}

}  // namespace

void add_check_verb(CLI::App& plugins, const CLI::Option& json) {
  struct Given {
    bool json = false;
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
  check.add_flag("--json", given->json, "Print JSON");
  check.callback([given, &json] { check_file(given->file, given->options, given->json || json.count() > 0); });
}

}  // namespace kiln::cli
