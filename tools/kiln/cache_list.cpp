// path, stats and list.
#include <algorithm>

#include "base/settings.hpp"
#include "cache.hpp"
#include "describe.hpp"

namespace kiln::cli {
namespace {

using core::Summary;

void sort_by(std::vector<Summary>& entries, const std::string& order) {
  if (order == "key" || order == "algorithm") {
    std::ranges::stable_sort(entries, {}, order == "key" ? &Summary::key : &Summary::algorithm);
    return;
  }
  const std::map<std::string, std::int64_t Summary::*> numbers{{"used", &Summary::used_us},
                                                               {"created", &Summary::created_us},
                                                               {"size", &Summary::bytes},
                                                               {"time", &Summary::build_us},
                                                               {"hits", &Summary::hits}};
  std::ranges::stable_sort(entries, std::greater(), numbers.at(order));
}

}  // namespace

void print_path(const CacheOptions& options) {
  const Source cache;
  if (options.json) return print_json({{"path", cache.folder.path.string()}, {"file", cache.file()}});
  fmt::print("{}\n", cache.folder.path.string());
}

void print_stats(const CacheOptions& options) {
  const Source source(options.from);
  const core::Store store = source.open();
  const std::int64_t entries = store.count();
  const std::uint64_t bytes = source.exists() ? store.bytes() : 0;
  const std::uint64_t limit = core::Settings().cache_max_size;
  const core::Totals totals = store.totals();
  if (options.json) {
    return print_json({{"file", source.file()},
                       {"format", core::kFormatVersion},
                       {"entries", entries},
                       {"bytes", bytes},
                       {"max_bytes", source.is_bundle() ? Json() : Json(limit)},
                       {"hits", totals.hits},
                       {"misses", totals.misses},
                       {"seconds_saved", static_cast<double>(totals.saved_us) / 1e6}});
  }
  print_table({{"file", source.file()},
               {"entries", std::to_string(entries)},
               {"bytes",
                fmt::format("{} ({}{})", bytes, size_text(bytes), source.is_bundle() ? "" : " of " + size_text(limit))},
               {"hits", std::to_string(totals.hits)},
               {"misses", std::to_string(totals.misses)},
               {"time saved", duration_text(totals.saved_us)}});
}

void list_entries(const CacheOptions& options) {
  std::vector<Summary> entries = options.filter.apply(Source(options.from).open().list());
  sort_by(entries, options.sort);
  if (options.reverse) std::ranges::reverse(entries);
  const auto shown = std::span(entries).first(std::min(options.limit, entries.size()));
  options.json ? print_json(summaries_json(shown)) : print_summaries(shown);
}

}  // namespace kiln::cli
