#include "cache/store.hpp"

#include <sys/stat.h>

namespace kiln::core {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kPatience{2000};

constexpr const char* kSchema = R"(
  CREATE TABLE IF NOT EXISTS entries(
    id INTEGER PRIMARY KEY, key TEXT NOT NULL, toolchain TEXT NOT NULL, kind TEXT NOT NULL, algorithm TEXT NOT NULL,
    target TEXT NOT NULL, bytes INTEGER NOT NULL, build_us INTEGER NOT NULL, created INTEGER NOT NULL,
    UNIQUE(key, toolchain));
  CREATE TABLE IF NOT EXISTS payloads(
    id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, checksum TEXT NOT NULL, data BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS parts(
    id INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE, label TEXT NOT NULL, value TEXT NOT NULL,
    PRIMARY KEY(id, label));
  PRAGMA user_version = 1;
)";

fs::path prepare(const fs::path& folder) {
  fs::create_directories(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
  return folder / "cache-v1.sqlite";
}

// It covers the key too, so that damage cannot pass one entry off as another.
std::string checksum(const Hash& key, std::string_view toolchain, std::string_view payload) {
  return Hasher(key, toolchain, payload).result().hex();
}

}  // namespace

Store::Store(const fs::path& folder)
    : database_(prepare(folder), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, kPatience) {
  database_.script("PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF");
  const auto is_new = [&] {
    Statement version = database_.query("PRAGMA user_version");
    return version.step() && version.integer(0) == 0;
  };
  if (is_new()) database_.write([&] { database_.script(kSchema); });
}

std::optional<std::string> Store::find(const Hash& key, const std::string& toolchain) const {
  const std::string name = key.hex();
  Statement rows = database_.query(
      "SELECT toolchain, checksum, data FROM entries JOIN payloads USING(id) WHERE key = ?1 AND ?2 IN ('', toolchain)",
      name, toolchain);
  while (rows.step()) {
    if (rows.bytes(1) == checksum(key, rows.bytes(0), rows.bytes(2))) return std::string(rows.bytes(2));
  }
  return std::nullopt;
}

void Store::put(const Key& key, const std::string& toolchain, std::string_view payload,
                std::chrono::microseconds cost) const {
  const Hash hash = key.hash();
  database_.write([&] {
    database_.run("DELETE FROM entries WHERE key = ? AND toolchain = ?", hash.hex(), toolchain);
    database_.run("INSERT INTO entries VALUES(NULL, ?, ?, ?, ?, ?, ?, ?, unixepoch())", hash.hex(), toolchain,
                  key.kind_name(), key.algorithm, key.target, std::ssize(payload), cost.count());
    const std::int64_t id = sqlite3_last_insert_rowid(database_.get());
    database_.run("INSERT INTO payloads VALUES(?, ?, ?)", id, checksum(hash, toolchain, payload), Blob{payload});
    for (const auto& [label, value] : key.parts) database_.run("INSERT INTO parts VALUES(?, ?, ?)", id, label, value);
  });
}

}  // namespace kiln::core
