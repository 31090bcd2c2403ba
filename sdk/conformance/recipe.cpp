// Plays core's part in `describe`, and writes down all that the plugin asks for.
#include <string>  // Boost 1.74 needs it first.

#include <algorithm>
#include <boost/dll/shared_library.hpp>

#include "checks.hpp"
#include "kiln/plugin.h"

namespace kiln::conformance {
namespace {

// Pairs of what was asked for and its value.
using Transcript = std::vector<std::pair<std::string, std::string>>;

kiln_status note(kiln_recipe* recipe, const char* kind, const char* name, std::string value = {}) {
  if (name == nullptr) return KILN_ERROR_PLUGIN;
  reinterpret_cast<Transcript*>(recipe)->emplace_back(std::string(kind) + name, std::move(value));
  return KILN_OK;
}

// All that the terms say, in a form that serves only to compare them.
std::string text_of(std::span<const kiln_term* const> terms) {
  const auto word = [](const char* text) { return text != nullptr ? std::string(text) + " " : ""; };
  std::string text = "(";
  for (const kiln_term* term : terms) {
    if (term == nullptr) continue;
    text += std::to_string(term->kind) + " " + word(term->text) + word(term->type) + std::to_string(term->number);
    text += text_of({term->parts, term->part_count});
  }
  return text + ")";
}

constexpr kiln_services kRecorder{
    .size = sizeof(kiln_services),
    .fail = [](kiln_status status, const char* /*message*/) { return status; },
    .recipe_file =
        [](kiln_recipe* recipe, const char* name, const char* text, std::size_t length) {
          return text != nullptr ? note(recipe, "the file ", name, {text, length}) : KILN_ERROR_PLUGIN;
        },
    .recipe_source = [](kiln_recipe* recipe, const char* name) { return note(recipe, "the source ", name); },
    .recipe_host_source = [](kiln_recipe* recipe, const char* name) { return note(recipe, "the host source ", name); },
    .recipe_constant = [](kiln_recipe* recipe, const char* name,
                          std::int64_t value) { return note(recipe, "the constant ", name, std::to_string(value)); },
    .module_kernel = nullptr,
    .queue_launch = nullptr,
    .queue_zero = nullptr,
    .module_device = nullptr,
    .module_cluster = nullptr,
    .recipe_child =
        [](kiln_recipe* recipe, const char* name, const char* algorithm, const kiln_term* const* arguments,
           std::size_t count) {
          if (algorithm == nullptr) return KILN_ERROR_PLUGIN;
          return note(recipe, "the child ", name, algorithm + text_of({arguments, count}));
        },
    .module_child = nullptr,
    .child_scratch_size = nullptr,
    .queue_child = nullptr};

Transcript describe(const kiln_algorithm& algorithm, const std::vector<int>& architectures) {
  constexpr std::uint32_t kSharedLimit = 64 << 10;
  constexpr kiln_shape kShape{.size = sizeof(kiln_shape),
                              .present = 1,
                              .item_size = 4,
                              .item_alignment = 4,
                              .pack = 4,
                              .contiguous = 1,
                              .commutes = 0,
                              .flag = 1,
                              .indirect = 0,
                              .given_item_size = 4,
                              .rank_bits = 32,
                              .in_memory = 1,
                              .uniform = 0,
                              .adds_integers = 0};
  const std::vector<const kiln_shape*> shapes(algorithm.parameter_count, &kShape);
  Transcript transcript;
  for (const int arch : architectures) {
    const kiln_request request{sizeof request, static_cast<std::uint32_t>(arch), kSharedLimit, shapes.data()};
    const kiln_status status = algorithm.describe(&kRecorder, &request, reinterpret_cast<kiln_recipe*>(&transcript));
    transcript.emplace_back("the status", kiln_status_name(status));
  }
  return transcript;
}

}  // namespace

// Loading the library anew also catches what it decides once in each process, unless someone else keeps it loaded.
void check_recipe(const std::string& file, std::size_t algorithm, const std::vector<int>& architectures) {
  std::vector<Transcript> all;
  for (int load = 0; load < 2; ++load) {
    const boost::dll::shared_library library(file);
    const kiln_algorithm& entry = *library.get<const kiln_plugin>("kiln_plugin_entry").algorithms[algorithm];
    for (int call = 0; call < 2; ++call) all.push_back(describe(entry, architectures));
  }
  for (const Transcript& later : all) {
    if (later == all.front()) continue;
    const auto [first, second] = std::ranges::mismatch(all.front(), later);
    throw std::runtime_error((first != all.front().end() ? first : second)->first +
                             " differs between two descriptions of one request, so the cache would miss");
  }
}

}  // namespace kiln::conformance
