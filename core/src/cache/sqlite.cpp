#include "cache/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>

namespace kiln::core {
namespace {

void check(sqlite3* connection, int result) {
  if (result == SQLITE_OK) return;
  std::string message = sqlite3_errmsg(connection);
  const int code = sqlite3_errcode(connection);
  // The message is all that tells a bad format number in the file's header from any other SQLITE_ERROR.
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || message == "unsupported file format") throw Damage(message);
  // Since 3.45, SQLite reads large values past its page cache, and reports a file that was cut short this way.
  if (sqlite3_extended_errcode(connection) == SQLITE_IOERR_SHORT_READ) throw Damage("the file is cut short");
  if (code == SQLITE_ERROR || code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH) {
    throw Refusal(fmt::format("SQLite {}: {}", sqlite3_libversion(), message));
  }
  const int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(connection) : 0;
  if (cause != 0) message += std::string(": ") + std::strerror(cause);
  if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) throw NoRoom(message);
  throw std::runtime_error(message);
}

// SQLite takes a null pointer for NULL, even with a length of 0.
const char* never_null(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Statement::Statement(sqlite3* connection, const char* sql)
    : connection_(connection), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  check(connection, sqlite3_prepare_v2(connection, sql, -1, &prepared, nullptr));
  statement_.reset(prepared);
}

void Statement::bind(std::int64_t value) { check(connection_, sqlite3_bind_int64(statement_.get(), ++bound_, value)); }

void Statement::bind(std::string_view text) {
  check(connection_,
        sqlite3_bind_text64(statement_.get(), ++bound_, never_null(text), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(Blob blob) {
  check(connection_,
        sqlite3_bind_blob64(statement_.get(), ++bound_, never_null(blob.bytes), blob.bytes.size(), SQLITE_TRANSIENT));
}

bool Statement::step() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(connection_, result);
  return result == SQLITE_ROW;
}

void Statement::reset() {
  sqlite3_reset(statement_.get());  // It only repeats the error of the last step.
  bound_ = 0;
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Database::Database(const std::string& name, int flags) : connection_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check(opened, result);
  script(
      "PRAGMA cell_size_check = ON; PRAGMA trusted_schema = OFF; PRAGMA foreign_keys = ON; PRAGMA secure_delete = OFF");
}

void Database::set_patience(std::chrono::milliseconds patience) const {
  sqlite3_busy_timeout(connection_.get(), static_cast<int>(patience.count()));
}

bool Database::moved() const {
  int answer = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &answer);
  return answer != 0;
}

bool Database::read_only() const { return sqlite3_db_readonly(connection_.get(), "main") != 0; }

void Database::replace_with(const Database& source) const {
  sqlite3* connection = connection_.get();
  // While this is set, SQLite ignores what the file holds.
  sqlite3_db_config(connection, SQLITE_DBCONFIG_RESET_DATABASE, 1, nullptr);
  const std::unique_ptr<sqlite3, void (*)(sqlite3*)> resetting(
      connection, [](sqlite3* reset) { sqlite3_db_config(reset, SQLITE_DBCONFIG_RESET_DATABASE, 0, nullptr); });
  try {
    copy_from(source);
  } catch (const NoRoom&) {
    keep_journal_in_memory();
    copy_from(source);
  }
}

void Database::copy_from(const Database& source) const {
  sqlite3* connection = connection_.get();
  sqlite3_backup* copy = sqlite3_backup_init(connection, "main", source.connection_.get(), "main");
  const int step = copy != nullptr ? sqlite3_backup_step(copy, -1) : SQLITE_DONE;
  check(connection, copy != nullptr ? sqlite3_backup_finish(copy) : sqlite3_errcode(connection));
  if (step != SQLITE_DONE) throw std::runtime_error(sqlite3_errstr(step));  // Finishing need not report a lock.
}

std::string Database::read_value(const char* table, const char* column, std::int64_t row) const {
  sqlite3* connection = connection_.get();
  sqlite3_blob* opened = nullptr;
  check(connection, sqlite3_blob_open(connection, "main", table, column, row, 0, &opened));
  const std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)> blob(opened, sqlite3_blob_close);
  const int size = sqlite3_blob_bytes(opened);
  if (size < 0) throw Damage("a value has an impossible length");
  std::string value(size, '\0');
  check(connection, sqlite3_blob_read(opened, value.data(), size, 0));
  return value;
}

void Database::script(const std::string& sql) const {
  check(connection_.get(), sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Transaction::Transaction(const Database& database, Kind kind) : database_(database) {
  database.script(kind == Kind::write ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0) sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.script("COMMIT"); }

}  // namespace kiln::core
