// show and diff.
#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cache.hpp"
#include "cuda/cubin.hpp"
#include "describe.hpp"

namespace kiln::cli {
namespace {

using core::cuda::KernelResources;

namespace fs = std::filesystem;
using Parts = decltype(core::Key::parts);

void extract(const core::Entry& entry, const CacheOptions& options) {
  const fs::path file = fs::absolute(options.file);
  if (fs::is_regular_file(file)) {
    if (!options.force) core::fail(KILN_ERROR_ARGUMENT, "{} exists; --force replaces it", options.file);
    if (core::read_file(file).starts_with("SQLite format 3")) {
      core::fail(KILN_ERROR_ARGUMENT, "{} is a database, which even --force does not replace", options.file);
    }
  }
  core::write_file(file, entry.payload);
}

Json entry_json(const NamedEntry& named, const std::vector<KernelResources>& kernels) {
  Json json = summary_json(named.summary);
  json["kernels"] = json["parts"] = Json::array();
  for (const KernelResources& kernel : kernels) {
    json["kernels"].push_back({{"name", kernel.name},
                               {"parameters", kernel.parameters},
                               {"registers", kernel.registers},
                               {"shared_bytes", kernel.shared_bytes},
                               {"stack_bytes", kernel.stack_bytes}});
  }
  for (const auto& [label, value] : named.entry.key.parts)
    json["parts"].push_back({{"label", label}, {"value", value}});
  return json;
}

void print_entry(const NamedEntry& named, const std::vector<KernelResources>& kernels) {
  const core::Summary& summary = named.summary;
  Table rows{{"key", summary.key},
             {"kind", summary.kind},
             {"algorithm", summary.algorithm},
             {"target", summary.target},
             {"toolchain", summary.toolchain},
             {"size", size_text(summary.bytes)},
             {"built", fmt::format("{}, in {}", time_text(summary.created_us), duration_text(summary.build_us))},
             {"last used", fmt::format("{}; hits: {}", time_text(summary.used_us), summary.hits)}};
  for (const KernelResources& kernel : kernels) {
    rows.push_back({"kernel", fmt::format("{}: {} registers, {} bytes of static shared memory, {} bytes of stack",
                                          kernel.name, kernel.registers, kernel.shared_bytes, kernel.stack_bytes)});
  }
  print_table(rows);

  Table short_parts{{}};
  std::string long_parts;
  for (const auto& [label, value] : named.entry.key.parts) {
    if (value.find('\n') == std::string::npos) {
      short_parts.push_back({label, value});
    } else {
      long_parts += fmt::format("\n--- {} ---\n{}{}", label, value, value.ends_with('\n') ? "" : "\n");
    }
  }
  print_table(short_parts);
  fmt::print("{}", long_parts);
}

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

void show_entry(const CacheOptions& options) {
  const NamedEntry named = find_entry(options.sources, options.key);
  if (!options.file.empty()) return extract(named.entry, options);
  if (options.request) {
    if (named.entry.request.empty())
      core::fail(KILN_ERROR_ARGUMENT, "only a program records its call, and this entry's kind is {}",
                 named.summary.kind);
    return fmt::print("{}\n", named.entry.request);
  }
  const bool program = named.entry.key.kind == core::Key::Kind::program;
  const std::vector<KernelResources> kernels =
      core::cuda::kernels_of(program ? std::string_view(named.entry.payload) : "");
  options.json ? print_json(entry_json(named, kernels)) : print_entry(named, kernels);
}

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
