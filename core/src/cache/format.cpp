#include "cache/format.hpp"

#include <sqlite3.h>
#include <sys/stat.h>

#include <cstring>

#include "base/error.hpp"
#include "cache/trust.hpp"

namespace kiln::core {
namespace {

namespace fs = std::filesystem;

// SQLite's application ids.
constexpr std::int64_t kCache = 0x4b696c6e;   // "Kiln"
constexpr std::int64_t kBundle = 0x4b696c42;  // "KilB"

// What a use rewrites, and what a listing reads, is kept apart from the large columns.
constexpr const char* kSchema = R"(
CREATE TABLE entries(
  id INTEGER PRIMARY KEY, key TEXT NOT NULL, toolchain TEXT NOT NULL, kind TEXT NOT NULL, algorithm TEXT NOT NULL,
  target TEXT NOT NULL, bytes INTEGER NOT NULL, build_us INTEGER NOT NULL, created_us INTEGER NOT NULL,
  used_us INTEGER NOT NULL, hits INTEGER NOT NULL, UNIQUE(key, toolchain));
CREATE INDEX entries_by_use ON entries(used_us);
CREATE TABLE payloads(
  id INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, checksum TEXT NOT NULL, request TEXT NOT NULL,
  data BLOB NOT NULL);
CREATE TABLE parts(
  id INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE, position INTEGER NOT NULL, label TEXT NOT NULL,
  value TEXT NOT NULL, PRIMARY KEY(id, position));
CREATE TABLE totals(hits INTEGER NOT NULL, misses INTEGER NOT NULL, saved_us INTEGER NOT NULL);
INSERT INTO totals VALUES(0, 0, 0);
)";

// False if the database is blank. The caller holds a transaction, so that the answers are of one moment.
bool check_format(const Database& database, std::int64_t application) {
  const std::int64_t found = database.run("PRAGMA application_id");
  const std::int64_t version = database.run("PRAGMA user_version");
  if (found == 0 && version == 0 && database.run("SELECT count(*) FROM sqlite_master") == 0) return false;
  if (found != application) {
    fail(KILN_ERROR_SYSTEM, "the file is {}, not a Kiln {}",
         found == kCache    ? "a cache"
         : found == kBundle ? "a bundle"
                            : "some other database",
         application == kCache ? "cache: move it away" : "bundle");
  }
  if (version > kFormatVersion) {
    fail(KILN_ERROR_SYSTEM, "the file has format {}, which is newer than this release's {}", version, kFormatVersion);
  }
  if (version < 1) throw Damage("the file has no format version");
  return true;
}

bool has_format(const Database& database, std::int64_t application) {
  const Transaction reading(database, Transaction::Kind::read);
  if (!check_format(database, application)) return false;
  // This makes SQLite read the schema now. Later it would take a lock just for that, at eight more system calls.
  database.query("SELECT 1 FROM sqlite_master");
  return true;
}

void create_tables(const Database& database, std::int64_t application) {
  database.script("PRAGMA page_size = 4096; PRAGMA auto_vacuum = FULL");  // The file shrinks at each commit.
  Transaction transaction(database, Transaction::Kind::write);
  if (check_format(database, application)) return;  // Another process came first.
  database.script(
      fmt::format("{}PRAGMA application_id = {}; PRAGMA user_version = {}", kSchema, application, kFormatVersion));
  transaction.commit();
}

Database connect(const CacheFolder& folder) {
  const bool is_folder = fs::is_directory(fs::symlink_status(folder.path));
  if (!is_folder && !fs::exists(folder.path)) {
    const fs::path plain = (folder.path / "").lexically_normal().parent_path();
    fs::create_directories(plain.parent_path());
    if (mkdir(plain.c_str(), S_IRWXU) == 0) {
      restrict_access(plain, folder.shared);
    } else if (errno != EEXIST) {
      fail(KILN_ERROR_SYSTEM, "cannot create {}: {}", plain.string(), std::strerror(errno));
    }
  }
  check_trusted(is_folder ? folder.path : fs::canonical(folder.path), fs::file_type::directory, folder.shared);
  const bool is_new = !fs::exists(fs::symlink_status(folder.store()));
  if (!is_new) check_trusted(folder.store(), fs::file_type::regular, folder.shared);
  Database database(folder.store(), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  if (is_new) restrict_access(folder.store(), folder.shared);
  database.set_patience(folder.patience);
  return database;
}

}  // namespace

Database CacheFolder::open() const {
  Database database = connect(*this);
  const bool writable = !database.read_only();  // as far as the file system goes: nothing has been read yet
  const bool blank = !has_format(database, kCache);
  // The journal still protects against a killed writer. What a power cut damages is found and rebuilt.
  database.script("PRAGMA synchronous = OFF");
  // An entry is read once, so reusing a few pages beats faulting in new ones. A write still gathers 2 MB in memory.
  database.script("PRAGMA cache_size = 16; PRAGMA cache_spill = 500");
  if (blank) create_tables(database, kCache);
  if (writable && database.read_only()) throw Damage("its header forbids writing");
  return database;
}

void CacheFolder::reset() const {
  const Database database = connect(*this);
  try {
    has_format(database, kCache);
  } catch (const Damage&) {  // which is what this cures
  }
  // Other connections may not notice that the schema was replaced, so the tables must come back on the same pages.
  const Database blank(":memory:", SQLITE_OPEN_READWRITE);
  create_tables(blank, kCache);
  database.replace_with(blank);
}

// SQLite keeps the text that made each table.
void check_tables(const Database& database) {
  constexpr int kTablesAndIndices = 5;
  int intact = 0;
  for (Statement rows = database.query("SELECT sql FROM sqlite_master"); rows.step();) {
    if (std::strstr(kSchema, fmt::format("\n{};", rows.bytes(0)).c_str()) != nullptr) ++intact;
  }
  if (intact != kTablesAndIndices) throw Damage("a table is missing or has been altered");
}

Database open_bundle(const fs::path& file, bool shared) {
  const fs::path real = fs::weakly_canonical(fs::absolute(file));
  check_trusted(real, fs::file_type::regular, shared);
  std::string uri = "file:";
  for (const unsigned char c : real.string()) uri += c == '/' ? "/" : fmt::format("%{:02x}", c);
  Database database(uri + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
  if (!has_format(database, kBundle)) throw Damage("the file is empty");
  return database;
}

Database create_bundle(const fs::path& file) {
  Database database(file.empty() ? file : fs::absolute(file), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  database.script("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
  create_tables(database, kBundle);
  return database;
}

}  // namespace kiln::core
