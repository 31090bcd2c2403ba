// A cache that cannot be used costs a build and one warning.
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.hpp"
#include "sandbox.hpp"

using namespace test;

namespace {

constexpr uid_t kStranger = 54321;

// Gets build 0, which the cache may hold, and three that it does not. Returns whether the first hit.
bool survives(const Sandbox& box, std::string_view warning, const Overrides& overrides = {}) {
  bool hit = false;
  const std::string errors = errors_of([&] {
    const auto cache = box.open(overrides, {.for_store = 20ms});
    hit = Fake{0}.hits(*cache);
    for (const int number : {1, 2, 3}) Fake{number}.hits(*cache);
  });
  INFO(errors);
  CHECK(occurrences(errors, "kiln: warning:") == (warning.empty() ? 0 : 1));
  CHECK(errors.find(warning) != std::string::npos);
  return hit;
}

// While it lives, SQLite's files fail one kind of call, after they have allowed so many.
class FailingFiles {
 public:
  enum Call { read, write, lock, write_journal };

  FailingFiles(Call call, int code, int allowed) : call_(call), code_(code), allowed_(allowed) {
    current = this;
    failing_.zName = "failing";
    failing_.xOpen = open;
    sqlite3_vfs_register(&failing_, 1);
  }
  FailingFiles(const FailingFiles&) = delete;
  FailingFiles& operator=(const FailingFiles&) = delete;
  ~FailingFiles() {
    sqlite3_vfs_unregister(&failing_);
    sqlite3_vfs_register(real_, 1);
  }

  bool struck() const { return allowed_ < 0; }

 private:
  struct Methods : sqlite3_io_methods {
    const sqlite3_io_methods* real;
  };

  template <Call Kind, auto Member, class... Args>
  static int intercept(sqlite3_file* file, Args... args) {
    if (current->call_ == Kind && --current->allowed_ < 0) return current->code_;
    return (static_cast<const Methods*>(file->pMethods)->real->*Member)(file, args...);
  }

  static int open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* granted) {
    const int result = current->real_->xOpen(current->real_, name, file, flags, granted);
    if (result != SQLITE_OK) return result;
    const bool journal = (flags & SQLITE_OPEN_MAIN_JOURNAL) != 0;
    Methods& methods = current->methods_[{file->pMethods, journal}] = {*file->pMethods, file->pMethods};
    methods.xRead = intercept<read, &sqlite3_io_methods::xRead>;
    methods.xWrite = intercept<write, &sqlite3_io_methods::xWrite>;
    if (journal && current->call_ == write_journal)
      methods.xWrite = intercept<write_journal, &sqlite3_io_methods::xWrite>;
    methods.xLock = intercept<lock, &sqlite3_io_methods::xLock>;
    file->pMethods = &methods;
    return result;
  }

  static inline FailingFiles* current = nullptr;
  Call call_;
  int code_;
  int allowed_;
  sqlite3_vfs* real_ = sqlite3_vfs_find(nullptr);
  sqlite3_vfs failing_ = *real_;
  std::map<std::pair<const sqlite3_io_methods*, bool>, Methods> methods_;
};

}  // namespace

TEST_CASE("a locked cache is read if it can be, and is used again once the lock has gone") {
  const Sandbox box;
  const core::Store store = box.store();
  store.put(Fake{0}.entry());
  const bool readable = GENERATE(true, false);
  store.database.script(readable ? "BEGIN IMMEDIATE" : "BEGIN EXCLUSIVE");
  CHECK(survives(box, "locked") == readable);
  CHECK_THROWS_WITH((core::CacheFolder{box.cache.path, false, 1ms}.reset()), "database is locked");

  const auto cache = box.open({{"KILN_LOG", "off"}}, {.for_store = 1ms, .after_failure = 0ms});
  Fake{4}.hits(*cache);
  store.database.script("ROLLBACK");
  Fake{5}.hits(*cache);
  CHECK(store.count() == 2);
  CHECK(Fake{5}.hits(*box.open()));
}

TEST_CASE("a call is right, after a bounded wait, under a write lock that never goes") {
  const Sandbox box;
  const core::Store store = box.store();
  const core::Transaction other_writer(store.database, core::Transaction::Kind::write);
  const std::string errors =
      errors_of([&] { CHECK(apply(box.runtime().host(), Operator::expression("x + 1"), 1) == 2); });
  CHECK(occurrences(errors, "database is locked") == 1);
  CHECK(store.count() == 0);
}

TEST_CASE("a file system that starts to fail at any call loses nothing that was stored") {
  using enum FailingFiles::Call;
  const auto [call, code] =
      GENERATE(std::pair(read, SQLITE_IOERR_READ), std::pair(write, SQLITE_IOERR_WRITE), std::pair(write, SQLITE_FULL),
               std::pair(lock, SQLITE_IOERR_LOCK), std::pair(lock, SQLITE_BUSY));
  int allowed = 0;
  for (bool struck = true; struck; allowed += 1 + allowed / 8) {
    CAPTURE(call, code, allowed);
    const Sandbox box;
    box.store().put(Fake{0}.entry());
    {
      const FailingFiles failing(call, code, allowed);
      const std::string errors = errors_of([&] {
        const auto cache = box.open({}, {.for_store = 1ms});
        for (const int number : {0, 1, 2}) Fake{number}.hits(*cache);
      });
      struck = failing.struck();
      CHECK(occurrences(errors, "kiln: warning:") == (struck ? 1 : 0));
    }
    CHECK(survives(box, ""));
    CHECK_NOTHROW(box.store().check_structure());
  }
  CHECK(allowed > 3);
}

TEST_CASE("entries can be pruned and cleared on a disk that has no room for a journal") {
  const Sandbox box;
  for (int number = 0; number < 40; ++number) box.store().put(Fake{number}.entry());
  const std::uintmax_t full = fs::file_size(box.cache.store());
  const FailingFiles no_room(FailingFiles::write_journal, SQLITE_FULL, GENERATE(0, 5));
  const std::vector<core::Summary> entries = box.store().list();
  CHECK(box.store().remove(std::span(entries).first(30)) == 30);
  CHECK(no_room.struck());
  const std::uintmax_t pruned = fs::file_size(box.cache.store());
  CHECK(pruned < full / 2);
  CHECK(Fake{39}.hits(*box.open()));
  CHECK_NOTHROW(box.store().check_structure());

  box.cache.reset();
  CHECK(fs::file_size(box.cache.store()) < pruned / 2);
  CHECK(box.store().count() == 0);
  box.write("cache/kiln-v1.sqlite", std::string(full, 'x'));
  box.cache.reset();
  CHECK(fs::file_size(box.cache.store()) < pruned / 2);
}

TEST_CASE("an SQLite that refuses some of the statements leaves a healthy cache alone") {
  const Sandbox box;
  box.store().put(Fake{0}.entry());
  const std::string before = core::read_file(box.cache.store());
  // With two parameters to a statement nothing can be looked up, and with five nothing can be added.
  static int parameters = 0;
  parameters = GENERATE(2, 5);
  int (*const restrict_connection)(sqlite3*) = [](sqlite3* connection) {
    return sqlite3_limit(connection, SQLITE_LIMIT_VARIABLE_NUMBER, parameters), SQLITE_OK;
  };
  sqlite3_auto_extension(reinterpret_cast<void (*)()>(restrict_connection));
  CHECK(survives(box, "too many SQL variables") == (parameters == 5));
  sqlite3_reset_auto_extension();
  CHECK((core::read_file(box.cache.store()) == before));
}

TEST_CASE("a read-only cache is read") {
  const Sandbox box;
  box.store().put(Fake{0}.entry());
  for (const fs::path& path : {box.path, box.cache.path, box.cache.store()}) chmod(path.c_str(), 0555);
  const bool root = geteuid() == 0;  // whom permissions do not stop
  if (root) REQUIRE(seteuid(kStranger) == 0);
  CHECK(survives(box, "read-only"));
  if (root) REQUIRE(seteuid(0) == 0);
  for (const fs::path& path : {box.path, box.cache.path}) chmod(path.c_str(), 0700);
}

TEST_CASE("a cache that has nowhere to be") {
  const Sandbox box;
  survives(box, "a file/cache", {{"KILN_CACHE_DIR", box.write("a file", "") + "/cache"}});

  fs::create_directory(box.cache.path);
  REQUIRE(mkfifo(box.cache.store().c_str(), 0600) == 0);
  survives(box, "not a plain file");

  Child homeless([&] {
    unsetenv("HOME"), unsetenv("XDG_CACHE_HOME");
    return mentions(errors_of([&] { Fake{0}.hits(*box.open({{"KILN_CACHE_DIR", ""}})); }), "HOME") ? 0 : 1;
  });
  CHECK(homeless.wait() == 0);
}

TEST_CASE("a cache that is turned off is not touched") {
  const Sandbox box;
  survives(box, "", {{"KILN_CACHE_DISABLE", "1"}});
  CHECK_FALSE(fs::exists(box.cache.path));
}

TEST_CASE("a cache that is deleted or cleared under a runtime comes back") {
  const Sandbox box;
  const auto cache = box.open();
  Fake{1}.hits(*cache);
  GENERATE(true, false) ? void(fs::remove_all(box.cache.path)) : box.cache.reset();
  CHECK(errors_of([&] { Fake{0}.hits(*cache); }).empty());
  CHECK(survives(box, ""));
}

TEST_CASE("a newer cache, or someone else's database, is left as it is") {
  const Sandbox box;
  box.store().put(Fake{0}.entry());
  const bool newer = GENERATE(true, false);
  box.store().database.script(newer ? "PRAGMA user_version = 2" : "PRAGMA application_id = 7");
  const std::string before = core::read_file(box.cache.store());
  CHECK_FALSE(survives(box, newer ? "format 2" : "some other database"));
  CHECK(box.kiln({"cache", "clear"}).status == 1);
  CHECK(box.kiln({"cache", "verify", "--repair"}).status == 1);
  CHECK((core::read_file(box.cache.store()) == before));
}

TEST_CASE("a new cache is private, or its group's if it is shared, whatever the umask") {
  const Sandbox box;
  const bool shared = GENERATE(false, true);
  const mode_t mask = umask(GENERATE(0, 077));
  survives(box, "", {{"KILN_CACHE_SHARED", shared ? "1" : "0"}});
  umask(mask);
  const auto mode = [](const fs::path& path) {
    return static_cast<int>(fs::status(path).permissions() & fs::perms::all);
  };
  CHECK(mode(box.cache.path) == (shared ? 0770 : 0700));
  CHECK(mode(box.cache.store()) == (shared ? 0660 : 0600));
  CHECK(mode(box.cache.locks()) == (shared ? 0660 : 0600));
}

TEST_CASE("a cache that strangers can write is not loaded") {
  const Sandbox box;
  box.store().put(Fake{0}.entry());
  const fs::path exposed = GENERATE(true, false) ? box.cache.path : box.cache.store();
  const Overrides shared{{"KILN_CACHE_SHARED", "1"}};
  chmod(exposed.c_str(), 0707);
  CHECK_FALSE(survives(box, "every user"));
  CHECK_FALSE(survives(box, "every user", shared));
  if (geteuid() != 0) return;  // Only root can give a file away.

  chmod(exposed.c_str(), 0770);
  REQUIRE(chown(exposed.c_str(), 0, kStranger) == 0);
  CHECK_FALSE(survives(box, "its group"));
  REQUIRE(chown(exposed.c_str(), kStranger, 0) == 0);
  CHECK_FALSE(survives(box, "the user who owns it"));
  CHECK(survives(box, "", shared));
}
