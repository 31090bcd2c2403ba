// verify, prune and clear. They write to the store and to nothing else, and never unlink it: others may have it open.
#include "base/error.hpp"
#include "base/settings.hpp"
#include "cache.hpp"
#include "describe.hpp"

namespace kiln::cli {
namespace {

using namespace core;

struct Findings {
  bool sound() const { return structure.empty() && entries.empty(); }

  std::size_t good = 0;
  std::string structure;  // what is wrong with the file as a whole
  std::vector<DamagedEntry> entries;
};

// Passes each sound entry to `keep`.
Findings examine(const Source& source, const std::function<void(const Entry&)>& keep) {
  Findings findings;
  try {
    const Store store = source.open();
    try {
      findings.entries = read_each(store, store.list(), "verifying", [&](const Entry& entry) {
        ++findings.good;
        keep(entry);
      });
    } catch (const Refusal&) {
      store.check_structure();  // This throws Damage if that is why SQLite refused.
      throw;
    }
    store.check_structure();
  } catch (const Damage& damage) {
    findings.structure = damage.what();
  }
  return findings;
}

void repair(const Source& source, const Findings& findings) {
  if (findings.structure.empty()) {
    std::vector<Summary> damaged;
    damaged.reserve(findings.entries.size());
    for (const DamagedEntry& entry : findings.entries) damaged.push_back(entry.summary);
    source.open().remove(damaged);
    return;
  }
  const Store rescued(create_bundle());
  examine(source, [&](const Entry& entry) { rescued.put(entry); });
  source.folder.reset();
  const Store store = source.open();
  read_each(rescued, rescued.list(), "restoring", [&](const Entry& entry) { store.put(entry); });
}

void print_findings(const Findings& findings, bool repaired, bool json) {
  if (json) {
    Json damaged = Json::array();
    for (const auto& [summary, problem] : findings.entries)
      damaged.push_back({{"key", summary.key}, {"problem", problem}});
    return print_json({{"sound", findings.sound()},
                       {"sound_entries", findings.good},
                       {"damaged_entries", damaged},
                       {"file_problem", findings.structure.empty() ? Json() : Json(findings.structure)},
                       {"repaired", repaired}});
  }
  for (const auto& [summary, problem] : findings.entries)
    fmt::print("{} is damaged: {}\n", short_key(summary.key), problem);
  if (!findings.structure.empty()) fmt::print("The file is damaged: {}\n", findings.structure);
  fmt::print("{} sound, {} damaged.{}\n", entries_text(findings.good), findings.entries.size(),
             repaired ? " Repaired: the sound ones are kept." : "");
}

}  // namespace

bool verify(const CacheOptions& options) {
  const Source source(options.from);
  if (options.repair && source.is_bundle()) {
    fail(KILN_ERROR_ARGUMENT, "a bundle is never changed; `kiln cache export NEW --from {}` copies its sound entries",
         options.from);
  }
  const Findings findings = examine(source, [](const Entry&) {});
  const bool repaired = options.repair && !findings.sound();
  if (repaired) repair(source, findings);
  print_findings(findings, repaired, options.json);
  return findings.sound() || repaired;
}

void prune(const CacheOptions& options) {
  const Store store = Source().open();
  const std::vector<Summary> candidates = options.filter.apply(store.list());
  const std::uint64_t limit = options.max_size.empty() ? 0 : parse_size(options.max_size);
  const auto removed = std::span(candidates).first(store.remove(candidates, limit, options.dry_run));
  std::uint64_t bytes = 0;
  for (const Summary& entry : removed) bytes += entry.bytes;
  if (options.json)
    return print_json({{"dry_run", options.dry_run}, {"bytes", bytes}, {"removed", summaries_json(removed)}});
  if (options.dry_run && !removed.empty()) print_summaries(removed);
  fmt::print("{} {} ({}).\n", options.dry_run ? "Would remove" : "Removed", entries_text(removed.size()),
             size_text(bytes));
}

void clear(const CacheOptions& options) {
  const Source cache;
  try {
    if (cache.exists()) cache.folder.reset();
  } catch (const std::exception& error) {
    fail(KILN_ERROR_SYSTEM, "cannot clear {}: {}", cache.file(), error.what());
  }
  options.json ? print_json({{"cleared", cache.file()}}) : fmt::print("Cleared {}.\n", cache.file());
}

}  // namespace kiln::cli
