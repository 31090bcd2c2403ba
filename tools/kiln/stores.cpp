#include "stores.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "progress.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using namespace core;

// Names the file in any failure.
template <class Open>
Store opening(const std::string& file, Open open) {
  try {
    return Store(open());
  } catch (const Damage& damage) {
    throw Damage(fmt::format("{}: {}", file, damage.what()));
  } catch (const std::exception& error) {
    fail(KILN_ERROR_SYSTEM, "cannot open {}: {}", file, error.what());
  }
}

bool admits(const std::vector<std::string>& wanted, const std::string& value) {
  return wanted.empty() || std::ranges::count(wanted, value) > 0;
}

}  // namespace

Source::Source(const std::string& name) {
  const Settings settings;
  // A person can wait longer than a call.
  folder = {name.empty() ? settings.cache_dir : user_path(name), settings.cache_shared, std::chrono::seconds(10)};
  if (folder.path.empty())
    fail(KILN_ERROR_ARGUMENT, "there is no cache, because neither KILN_CACHE_DIR nor HOME is set");
  if (name.empty()) return;
  if (!fs::is_directory(folder.path)) bundle_ = folder.path;
  if (!exists()) fail(KILN_ERROR_ARGUMENT, "there is no {}", file());
}

bool Source::exists() const { return fs::exists(fs::symlink_status(file())); }

Store Source::open() const { return exists() ? open_or_create() : Store(create_bundle()); }

Store Source::open_or_create() const {
  return opening(file(), [&] { return is_bundle() ? open_bundle(bundle_, folder.shared) : folder.open(); });
}

std::vector<Summary> Filter::apply(std::vector<Summary> entries) const {
  const auto now = static_cast<double>(wall_clock_us());
  std::erase_if(entries, [&](const Summary& entry) {
    return !admits(algorithms, entry.algorithm) || !admits(targets, entry.target) || !admits(kinds, entry.kind) ||
           (unused_seconds && now - static_cast<double>(entry.used_us) < *unused_seconds * 1e6);
  });
  return entries;
}

std::vector<DamagedEntry> read_each(const Store& store, const std::vector<Summary>& entries, const char* activity,
                                    const std::function<void(const Entry&)>& use) {
  std::vector<DamagedEntry> damaged;
  Progress progress(activity, entries.size());
  for (const Summary& summary : entries) {
    std::optional<Entry> entry;
    try {
      entry = store.read(summary);
    } catch (const Damage& damage) {
      damaged.push_back({summary, damage.what()});
    }
    if (entry) use(*entry);
    progress.step();
  }
  return damaged;
}

void warn_of(const std::vector<DamagedEntry>& damaged) {
  for (const auto& [summary, problem] : damaged) {
    fmt::print(stderr, "kiln: the entry {} is left out, because it is damaged: {}\n", short_key(summary.key), problem);
  }
}

NamedEntry find_entry(const std::vector<std::string>& sources, const std::string& name) {
  const std::size_t at = name.find('@');
  const std::string prefix = name.substr(0, at);
  const std::string toolchain = at == std::string::npos ? "" : name.substr(at + 1);
  if (prefix.empty()) fail(KILN_ERROR_ARGUMENT, "a key cannot be empty");

  std::map<std::string, std::pair<std::size_t, Summary>> matches;  // Two stores may hold the same entry.
  std::vector<Store> stores;
  for (const std::string& source : sources.empty() ? std::vector<std::string>{""} : sources) {
    for (const Summary& entry : stores.emplace_back(Source(source).open()).list()) {
      if (!entry.key.starts_with(prefix) || entry.toolchain.find(toolchain) == std::string::npos) continue;
      matches.try_emplace(entry.key + "@" + entry.toolchain, stores.size() - 1, entry);
    }
  }
  if (matches.size() > 1) {
    fail(KILN_ERROR_ARGUMENT, "'{}' matches {} entries, such as:\n  {}\n  {}", name, matches.size(),
         matches.begin()->first, matches.rbegin()->first);
  }
  for (const auto& [store, summary] : matches | std::views::values) {
    try {
      if (auto entry = stores[store].read(summary)) return {summary, std::move(*entry)};
    } catch (const Damage& damage) {
      throw Damage(fmt::format("the entry {}: {}", short_key(summary.key), damage.what()));
    }
  }
  fail(KILN_ERROR_NOT_FOUND, "no entry has a key that starts with '{}'", name);
}

}  // namespace kiln::cli
