// export and import.
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/temporary_folder.hpp"
#include "cache.hpp"
#include "describe.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using namespace core;

// A file that appears whole or not at all. It is written in a temporary folder beside its destination.
class PendingFile {
 public:
  explicit PendingFile(const std::string& destination)
      : destination_(destination), folder_(within("cannot write " + destination, [&] {
          return TemporaryFolder(fs::absolute(destination).parent_path());
        })) {}

  fs::path path() const { return folder_.path / "bundle"; }

  // Only its owner may write it, or it would not be trusted.
  void publish() const {
    const mode_t mask = umask(0);
    umask(mask);
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path().c_str(), "re"), std::fclose);
    if (!file || fchmod(fileno(file.get()), 0644 & ~mask) != 0 || fsync(fileno(file.get())) != 0 ||
        rename(path().c_str(), destination_.c_str()) != 0) {
      fail(KILN_ERROR_SYSTEM, "cannot write {}: {}", destination_, std::strerror(errno));
    }
  }

 private:
  std::string destination_;
  TemporaryFolder folder_;
};

void check_replaceable(const CacheOptions& options) {
  if (!fs::exists(fs::symlink_status(options.file))) return;
  try {
    open_bundle(options.file, true);
  } catch (const std::exception& error) {
    fail(KILN_ERROR_ARGUMENT, "{} exists, and only a bundle can be replaced: {}", options.file, error.what());
  }
  if (!options.force) fail(KILN_ERROR_ARGUMENT, "{} exists; --force replaces it", options.file);
}

// The keys of the programs that a call with children needs. Its own program names them in its key.
std::vector<std::string> children_of(const Store& store, const Summary& summary) {
  std::vector<std::string> keys;
  try {
    const std::optional<Entry> entry = summary.kind == "program" ? store.read(summary) : std::nullopt;
    if (!entry) return keys;
    for (const auto& [label, value] : entry->key.parts) {
      if (label.starts_with("child ") || label == "own program") keys.push_back(value);
    }
  } catch (const Damage&) {  // Copying the entry reports it.
  }
  return keys;
}

// The entries that pass the filter, and the programs of their children, which are listed under other algorithms.
std::vector<Summary> choose(const Store& store, const Filter& filter) {
  const std::vector<Summary> all = store.list();
  std::vector<Summary> chosen = filter.apply(all);
  if (chosen.size() == all.size()) return chosen;

  std::set<std::string> keys;
  for (const Summary& entry : chosen) keys.insert(entry.key);
  // A child that is appended is visited in its turn.
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    for (const std::string& key : children_of(store, chosen[i])) {
      if (!keys.insert(key).second) continue;
      const std::size_t before = chosen.size();
      std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Summary& entry) { return entry.key == key; });
      if (chosen.size() > before) continue;
      fmt::print(stderr, "kiln: the entry {} of {} needs its child {}, which is missing; `kiln warm` builds it again\n",
                 short_key(chosen[i].key), chosen[i].algorithm, short_key(key));
    }
  }
  return chosen;
}

struct Copied {
  bool report(const char* verb, bool json) const {
    warn_of(damaged);
    json ? print_json({{"entries", count}, {"damaged", damaged.size()}})
         : fmt::print("{} {}.\n", verb, entries_text(count));
    return damaged.empty();
  }

  std::size_t count = 0;
  std::vector<DamagedEntry> damaged;
};

[[noreturn]] void refuse_size(std::uint64_t limit) {
  fail(KILN_ERROR_LIMIT,
       "the entries do not fit within KILN_CACHE_MAX_SIZE, which is {}; raise it, or name the bundle in "
       "KILN_CACHE_BUNDLES",
       size_text(limit));
}

Copied copy(const Store& from, const std::vector<Summary>& entries, const Store& to, std::uint64_t limit) {
  Copied copied;
  copied.damaged = read_each(from, entries, "copying", [&](const Entry& entry) {
    if (!to.put(entry, limit)) refuse_size(limit);
    ++copied.count;
  });
  return copied;
}

}  // namespace

bool export_bundle(const CacheOptions& options) {
  check_replaceable(options);
  const Source source(options.from);
  const Store store = source.open();
  const std::vector<Summary> entries = choose(store, options.filter);
  if (entries.empty()) fail(KILN_ERROR_NOT_FOUND, "{} has no entries to export", source.file());
  const PendingFile file(options.file);
  const Copied copied = copy(store, entries, Store(create_bundle(file.path())), Store::kNoLimit);
  if (copied.count > 0) file.publish();
  return copied.report("Exported", options.json);
}

bool import_bundle(const CacheOptions& options) {
  const Store store = Source(options.file).open();
  const std::vector<Summary> entries = choose(store, options.filter);
  // Found out later, it would have cost the cache all its own entries.
  const std::uint64_t limit = Settings().cache_max_size;
  std::uint64_t bytes = 0;
  for (const Summary& entry : entries) bytes += entry.bytes;
  if (bytes > limit) refuse_size(limit);
  return copy(store, entries, Source().open_or_create(), limit).report("Imported", options.json);
}

}  // namespace kiln::cli
