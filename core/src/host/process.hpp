// Running another program, in a folder of its own.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kiln::core::host {

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::filesystem::path path;
};

// Runs a program in `folder`, with no shell, and leaves its output in the file `log` there. Returns false if it is
// known to have failed: a process that ignores SIGCHLD gets no status to read.
bool run_program(std::vector<std::string> command, std::vector<std::string> environment,
                 const std::filesystem::path& folder);

}  // namespace kiln::core::host
