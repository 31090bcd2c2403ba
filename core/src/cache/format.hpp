// The files of format 1, which docs/cache.md describes. Any change to it needs a new version, and so new file names.
#pragma once

#include <filesystem>

#include "cache/sqlite.hpp"

namespace kiln::core {

constexpr int kFormatVersion = 1;

struct CacheFolder {
  std::filesystem::path store() const { return path / "kiln-v1.sqlite"; }
  std::filesystem::path locks() const { return path / "kiln-v1.locks"; }

  // Creates what is missing. Refuses a store that strangers can write, or that is not of this format.
  Database open() const;

  // Empties the store, however damaged. One that is sound and not of this format is refused.
  void reset() const;

  std::filesystem::path path;
  bool shared = false;                       // see KILN_CACHE_SHARED
  std::chrono::milliseconds patience{3000};  // for another connection's lock
};

// Throws Damage unless every table is as this format defines it.
void check_tables(const Database& database);

// Reads without locks, so the file must not change while it is open.
Database open_bundle(const std::filesystem::path& file, bool shared);

// `file` must be empty, and is not safe from a crash until it is closed and synced. With no name, the bundle is a
// temporary one that goes when it is closed.
Database create_bundle(const std::filesystem::path& file = {});

}  // namespace kiln::core
