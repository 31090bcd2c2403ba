#pragma once

#include <atomic>
#include <chrono>

#include "base/fork.hpp"
#include "base/hash.hpp"
#include "cache/format.hpp"

namespace kiln::core {

// Tells other runtimes that this one is making a build. It is one byte of the lock file, so the kernel frees it when
// its holder dies. It only saves work: where locks fail, the holder is simply not alone.
class BuildLock {
 public:
  // Waits for another holder, but not past `deadline`.
  BuildLock(const CacheFolder& folder, const Hash& name, std::chrono::steady_clock::time_point deadline);
  BuildLock(const BuildLock&) = delete;
  BuildLock& operator=(const BuildLock&) = delete;
  ~BuildLock();

  bool waited = false;
  bool gave_up = false;

 private:
  int set(short type) const;
  void close_file();

  off_t offset_;
  std::atomic<int> descriptor_{-1};
  // A child's copy of the descriptor would keep the lock after the parent's death.
  ForkHook hook_{[this] { close_file(); }};
};

}  // namespace kiln::core
