#pragma once

#include <filesystem>

namespace kiln::core {

// An empty, private folder that is removed with this object. If the process is killed first, the next TemporaryFolder
// that the same user makes in the same place removes it.
class TemporaryFolder {
 public:
  // Under TMPDIR, or /tmp.
  TemporaryFolder();
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::filesystem::path path;

 private:
  void create(const std::filesystem::path& parent);

  int lock_ = -1;
};

}  // namespace kiln::core
