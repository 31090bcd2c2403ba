// Opening caches and bundles for the verbs, and choosing entries from them.
#pragma once

#include <functional>

#include "cache/format.hpp"
#include "cache/store.hpp"

namespace kiln::cli {

// A store as the user names it: a bundle's file, a cache's folder, or with no name the cache of the settings.
class Source {
 public:
  explicit Source(const std::string& name = "");

  // A cache that does not exist yet reads as empty, and is not created.
  core::Store open() const;
  core::Store open_or_create() const;

  bool is_bundle() const { return !bundle_.empty(); }
  bool exists() const;
  std::string file() const { return is_bundle() ? bundle_ : folder.store(); }

  core::CacheFolder folder;

 private:
  std::filesystem::path bundle_;
};

// Entries must match each list that is not empty.
struct Filter {
  std::vector<core::Summary> apply(std::vector<core::Summary> entries) const;

  std::vector<std::string> algorithms;
  std::vector<std::string> targets;
  std::vector<std::string> kinds;
  std::optional<double> unused_seconds;
};

struct DamagedEntry {
  core::Summary summary;
  std::string problem;
};

// Calls `use` on each entry that is sound and still there, showing progress, and returns the damaged ones.
std::vector<DamagedEntry> read_each(const core::Store& store, const std::vector<core::Summary>& entries,
                                    const char* activity, const std::function<void(const core::Entry&)>& use);

// Says on standard error that these were left out.
void warn_of(const std::vector<DamagedEntry>& damaged);

struct NamedEntry {
  core::Summary summary;
  core::Entry entry;
};

// The one entry that `name` picks from these stores: the start of a key, and perhaps "@" and a piece of its toolchain.
NamedEntry find_entry(const std::vector<std::string>& sources, const std::string& name);

// Enough of a key to tell it from the others.
inline std::string short_key(const std::string& key) { return key.substr(0, 16); }

}  // namespace kiln::cli
