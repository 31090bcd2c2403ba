// The little of SQLite that the store needs. Failures throw SqliteError.
#pragma once

#include <sqlite3.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace kiln::core {

struct SqliteError : std::runtime_error {
  explicit SqliteError(sqlite3* connection)
      : std::runtime_error(sqlite3_errmsg(connection)), code(sqlite3_errcode(connection)) {}
  int code;
};

struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  // Binds `values` to its parameters, in order. They must outlive it.
  template <class... Values>
  Statement(sqlite3* connection, const char* sql, const Values&... values) : connection_(connection) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection, sql, -1, &prepared, nullptr));
    statement_.reset(prepared);
    [[maybe_unused]] int index = 0;
    (check(bind(++index, values)), ...);
  }

  // Whether there is another row.
  bool step() {
    const int result = sqlite3_step(get());
    if (result != SQLITE_ROW && result != SQLITE_DONE) throw SqliteError(connection_);
    return result == SQLITE_ROW;
  }

  std::int64_t integer(int column) const { return sqlite3_column_int64(get(), column); }
  // Text or a blob, valid until the next step.
  std::string_view bytes(int column) const {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(get(), column));
    return {data, static_cast<std::size_t>(sqlite3_column_bytes(get(), column))};
  }

 private:
  sqlite3_stmt* get() const { return statement_.get(); }
  void check(int result) const {
    if (result != SQLITE_OK) throw SqliteError(connection_);
  }
  int bind(int index, std::int64_t value) { return sqlite3_bind_int64(get(), index, value); }
  int bind(int index, std::string_view text) {
    return sqlite3_bind_text64(get(), index, text.data(), text.size(), nullptr, SQLITE_UTF8);
  }
  int bind(int index, Blob blob) {
    return sqlite3_bind_blob64(get(), index, blob.bytes.data(), blob.bytes.size(), nullptr);
  }

  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
};

// For one thread at a time.
class Database {
 public:
  Database(const std::filesystem::path& file, int flags, std::chrono::milliseconds patience) {
    sqlite3* opened = nullptr;
    const int result = sqlite3_open_v2(file.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    if (result != SQLITE_OK) throw SqliteError(opened);
    sqlite3_busy_timeout(opened, static_cast<int>(patience.count()));
  }

  sqlite3* get() const { return connection_.get(); }

  void script(const char* sql) const {
    if (sqlite3_exec(get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK) throw SqliteError(get());
  }
  template <class... Values>
  Statement query(const char* sql, const Values&... values) const {
    return Statement(get(), sql, values...);
  }
  template <class... Values>
  void run(const char* sql, const Values&... values) const {
    query(sql, values...).step();
  }

  // Takes the write lock first, because SQLite does not wait for it when a read turns into a write.
  template <class Body>
  void write(Body&& body) const {
    script("BEGIN IMMEDIATE");
    try {
      body();
      script("COMMIT");
    } catch (...) {
      sqlite3_exec(get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close_v2};
};

}  // namespace kiln::core
