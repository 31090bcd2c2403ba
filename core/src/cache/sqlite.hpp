// The little of SQLite that the store needs.
#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace kiln::core {

// What a store holds is wrong. Other failures, which say nothing against it, are some other runtime_error.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// SQLite would not run a statement. Damage can cause that, but so can a library that is too old or is restricted.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The disk or the user's quota is full, or else damage has made up a page number past the last possible.
struct NoRoom : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  Statement(sqlite3* connection, const char* sql);

  // Each copies the value to the next parameter.
  void bind(std::int64_t value);
  void bind(std::string_view text);
  void bind(Blob blob);

  // Whether there is another row. The file stays locked for reading until there is none, or this is destroyed.
  bool step();

  // Releases the lock, and readies the statement for new values.
  void reset();

  std::int64_t integer(int column) const;
  // Text or a blob, valid until the next step.
  std::string_view bytes(int column) const;
  std::string text(int column) const { return std::string(bytes(column)); }

 private:
  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

// For one thread at a time.
class Database {
 public:
  Database(const std::string& name, int flags);

  // How long to wait for another connection's lock.
  void set_patience(std::chrono::milliseconds patience) const;

  // Whether the file has been deleted or renamed since it was opened.
  bool moved() const;
  bool read_only() const;

  // Overwrites the file in place and in one transaction, even if it is no database. Others may have it open.
  void replace_with(const Database& source) const;

  // Lets this connection shrink a file on a disk that has no room for a journal. If the process is killed during such a
  // write the file is damaged, so this is only for when the usual way has failed.
  void keep_journal_in_memory() const { script("PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY"); }

  // Reads text or a blob straight into the result, where a query would first make a copy of its own.
  std::string read_value(const char* table, const char* column, std::int64_t row) const;

  void script(const std::string& sql) const;

  template <class... Values>
  Statement query(const char* sql, const Values&... values) const {
    Statement statement(connection_.get(), sql);
    (statement.bind(values), ...);
    return statement;
  }
  // The first column of the first row, or 0 if there is none.
  template <class... Values>
  std::int64_t run(const char* sql, const Values&... values) const {
    Statement statement = query(sql, values...);
    return statement.step() ? statement.integer(0) : 0;
  }

 private:
  friend class Transaction;
  void copy_from(const Database& source) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

// Rolls back unless it is committed.
class Transaction {
 public:
  // A write takes its lock at once, because SQLite does not wait for it when a read turns into a write.
  enum class Kind { read, write };

  Transaction(const Database& database, Kind kind);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  const Database& database_;
};

}  // namespace kiln::core
