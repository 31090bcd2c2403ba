#include "cache/build_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

#include "cache/trust.hpp"

namespace kiln::core {

using namespace std::chrono_literals;

BuildLock::BuildLock(const CacheFolder& folder, const Hash& name, std::chrono::steady_clock::time_point deadline)
    : offset_(static_cast<off_t>(name.low >> 33)) {  // Some network file systems take only 31 bits.
  const std::filesystem::path file = folder.locks();
  constexpr int kFlags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;
  descriptor_ = open(file.c_str(), kFlags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  if (descriptor_ >= 0) {
    restrict_access(file, folder.shared);
  } else {
    descriptor_ = open(file.c_str(), kFlags);
  }
  // The call that blocks has no time limit.
  for (auto pause = 1ms; set(F_WRLCK) != 0 && (errno == EAGAIN || errno == EACCES); pause = std::min(2 * pause, 20ms)) {
    waited = true;
    gave_up = std::chrono::steady_clock::now() >= deadline;
    if (gave_up) return;
    std::this_thread::sleep_for(pause);
  }
}

BuildLock::~BuildLock() {
  set(F_UNLCK);  // A process that is being spawned holds the descriptor until it executes.
  close_file();
}

int BuildLock::set(short type) const {
  const struct flock range {
    .l_type = type, .l_whence = SEEK_SET, .l_start = offset_, .l_len = 1, .l_pid = 0
  };
  return fcntl(descriptor_, F_OFD_SETLK, &range);
}

void BuildLock::close_file() {
  if (const int descriptor = descriptor_.exchange(-1); descriptor >= 0) close(descriptor);
}

}  // namespace kiln::core
