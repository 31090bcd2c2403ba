// show.
#include "base/error.hpp"
#include "base/files.hpp"
#include "cache.hpp"
#include "cuda/cubin.hpp"
#include "describe.hpp"

namespace kiln::cli {
namespace {

using core::cuda::KernelResources;

namespace fs = std::filesystem;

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

}  // namespace kiln::cli
