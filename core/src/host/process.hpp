// Running another program, in a folder of its own.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace kiln::core::host {

using Environment = std::map<std::string, std::string>;

// Runs a program in `folder`, with no shell, and leaves its output in the file `log` there. Returns false if it is
// known to have failed: a process that ignores SIGCHLD gets no status to read.
bool run_program(std::vector<std::string> command, const Environment& environment, const std::filesystem::path& folder);

}  // namespace kiln::core::host
