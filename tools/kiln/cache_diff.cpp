// diff.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cache.hpp"
#include "output.hpp"

namespace kiln::cli {
namespace {

using Parts = decltype(core::Key::parts);

// All that tells one entry from another, with each label made unique.
Parts identity_of(const core::Entry& entry) {
  Parts parts{
      {"kind", std::string(entry.key.kind_name())}, {"target", entry.key.target}, {"toolchain", entry.toolchain}};
  parts.insert(parts.end(), entry.key.parts.begin(), entry.key.parts.end());
  std::map<std::string, int> seen;
  for (auto& [label, value] : parts) {
    if (const int count = ++seen[label]; count > 1) label += fmt::format(" ({})", count);
  }
  return parts;
}

// Null where there is no such part.
Json value_of(const Parts& parts, const std::string& label) {
  const auto found = std::ranges::find(parts, label, &Parts::value_type::first);
  return found != parts.end() ? Json(found->second) : Json();
}

// Returns how many.
std::size_t print_lines_missing_from(const Json& other, const Json& own, char mark) {
  const auto lines = [](const Json& text) {
    return lines_of(text.is_null() ? std::string_view() : text.get_ref<const std::string&>());
  };
  const std::vector<std::string_view> theirs = lines(other);
  std::multiset<std::string_view> unmatched(theirs.begin(), theirs.end());
  std::size_t count = 0;
  for (const std::string_view line : lines(own)) {
    if (unmatched.extract(line)) continue;
    fmt::print("  {} {}\n", mark, line);
    ++count;
  }
  return count;
}

}  // namespace

void diff_entries(const CacheOptions& options) {
  const NamedEntry first = find_entry(options.sources, options.key);
  const NamedEntry second = find_entry(options.sources, options.other_key);
  const Parts a = identity_of(first.entry);
  const Parts b = identity_of(second.entry);
  Json differences = Json::array();
  std::set<std::string> compared;
  for (const Parts* parts : {&a, &b}) {
    for (const auto& [label, value] : *parts) {
      if (!compared.insert(label).second || value_of(a, label) == value_of(b, label)) continue;
      differences.push_back({{"label", label}, {"first", value_of(a, label)}, {"second", value_of(b, label)}});
    }
  }
  if (options.json) {
    return print_json({{"first", first.summary.key}, {"second", second.summary.key}, {"differences", differences}});
  }
  if (differences.empty())
    fmt::print("{}\n", a == b ? "They are the same entry." : "Their parts are in another order.");
  for (const Json& difference : differences) {
    fmt::print("{}:\n", difference["label"].get<std::string>());
    const std::size_t removed = print_lines_missing_from(difference["second"], difference["first"], '-');
    const std::size_t added = print_lines_missing_from(difference["first"], difference["second"], '+');
    if (removed + added == 0) fmt::print("  the same lines, arranged differently\n");
  }
}

}  // namespace kiln::cli
