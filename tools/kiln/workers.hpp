// NVRTC parses on one thread at a time, so compiling in parallel takes processes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace kiln::cli {

struct Outcome {
  enum class Kind { done, skipped, failed };

  Kind kind = Kind::done;
  std::uint64_t count = 0;  // of whatever the job makes
  std::string reason{};     // for not being done
};

// Runs job(0) to job(jobs - 1) in forked processes, showing progress. A job fails if it throws or its process dies.
std::vector<Outcome> run_in_processes(const char* activity, std::size_t jobs, unsigned processes,
                                      const std::function<Outcome(std::size_t)>& job);

}  // namespace kiln::cli
