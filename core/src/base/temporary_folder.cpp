// Each temporary folder lies in a shell, beside a file that its owner keeps locked:
//
//   kiln-work-XXXXXX/kiln.lock
//   kiln-work-XXXXXX/files/
//
// The kernel frees a lock when its holder dies, so a shell whose lock can be taken has been abandoned.
#include "base/temporary_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"

namespace kiln::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "kiln-work-";
constexpr const char* kLock = "kiln.lock";
constexpr const char* kFiles = "files";
constexpr int kLockFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;

// Closes `lock` too. The lock's file goes last, so that a removal which is cut short is taken up again.
void remove_shell(const fs::path& shell, int lock) {
  std::error_code failure;
  fs::remove_all(shell / kFiles, failure);
  if (!failure) unlink((shell / kLock).c_str());
  close(lock);
  rmdir(shell.c_str());
}

void remove_if_abandoned(const fs::path& shell) {
  struct stat status {};
  if (lstat(shell.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) return;
  const int lock = open((shell / kLock).c_str(), kLockFlags);
  if (lock < 0) {
    rmdir(shell.c_str());  // This removes only an empty one, whose owner did not get as far as the lock.
  } else if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
    remove_shell(shell, lock);
  } else {
    close(lock);
  }
}

void remove_abandoned(const fs::path& parent) {
  std::error_code failure;
  for (fs::directory_iterator entry(parent, failure); entry != fs::directory_iterator(); entry.increment(failure)) {
    if (entry->path().filename().native().starts_with(kPrefix)) remove_if_abandoned(entry->path());
  }
}

[[noreturn]] void refuse(const fs::path& parent, int cause) {
  fail(KILN_ERROR_SYSTEM, "cannot create a temporary folder in {}: {}", parent.string(), std::strerror(cause));
}

}  // namespace

TemporaryFolder::TemporaryFolder() {
  const char* given = secure_getenv("TMPDIR");
  if (given == nullptr || *given == '\0') {
    within("TMPDIR is not set", [&] { create("/tmp"); });
  } else {
    within("TMPDIR", [&] { create(user_path(given)); });
  }
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) { create(parent); }

TemporaryFolder::~TemporaryFolder() { remove_shell(path.parent_path(), lock_); }

void TemporaryFolder::create(const fs::path& parent) {
  remove_abandoned(parent);
  // Until its lock is held, another process may take a new shell for an abandoned one. The loop then makes another.
  while (true) {
    std::string name = parent / fmt::format("{}XXXXXX", kPrefix);
    if (mkdtemp(name.data()) == nullptr) refuse(parent, errno);
    const fs::path shell = name;
    path = shell / kFiles;
    lock_ = open((shell / kLock).c_str(), kLockFlags | O_CREAT, S_IRUSR | S_IWUSR);
    while (lock_ >= 0 && flock(lock_, LOCK_EX) != 0 && errno == EINTR) {
    }
    if (lock_ >= 0 && access((shell / kLock).c_str(), F_OK) == 0 && mkdir(path.c_str(), S_IRWXU) == 0) return;
    const int cause = errno;
    remove_shell(shell, lock_);
    if (cause != ENOENT) refuse(parent, cause);
  }
}

}  // namespace kiln::core
