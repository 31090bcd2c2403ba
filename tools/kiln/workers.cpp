#include "workers.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <memory>
#include <system_error>

#include "progress.hpp"

namespace kiln::cli {
namespace {

using Job = std::function<Outcome(std::size_t)>;
using Counter = std::atomic<std::size_t>;

// Small enough that the pipe keeps each in one piece.
struct Report {
  std::size_t job;
  Outcome::Kind kind;
  std::uint64_t count;
  std::array<char, 4000> reason;
};
static_assert(sizeof(Report) <= PIPE_BUF);

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot start the worker processes");
}

[[noreturn]] void work(Counter& next, std::size_t jobs, const Job& job, int reports) noexcept {
  for (std::size_t index = next++; index < jobs; index = next++) {
    Outcome outcome;
    try {
      outcome = job(index);
    } catch (const std::exception& error) {
      outcome = {Outcome::Kind::failed, 0, error.what()};
    }
    Report report{index, outcome.kind, outcome.count, {}};
    outcome.reason.copy(report.reason.data(), report.reason.size() - 1);
    if (write(reports, &report, sizeof report) != sizeof report) break;
  }
  _exit(0);
}

}  // namespace

std::vector<Outcome> run_in_processes(const char* activity, std::size_t jobs, unsigned processes, const Job& job) {
  void* shared = mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  std::array<int, 2> ends{};
  require(shared != MAP_FAILED && pipe2(ends.data(), O_CLOEXEC) == 0);
  Counter& next = *new (shared) Counter(0);
  for (std::size_t started = 0; started < std::min<std::size_t>(processes, jobs); ++started) {
    const pid_t child = fork();
    require(child >= 0 || started > 0);
    if (child != 0) continue;
    close(ends[0]);  // So that a worker stops at its next report if this process is killed.
    work(next, jobs, job, ends[1]);
  }
  close(ends[1]);

  std::vector<Outcome> outcomes(jobs, {Outcome::Kind::failed, 0, "a worker process died"});
  Progress progress(activity, jobs);
  for (Report report{}; read(ends[0], &report, sizeof report) == sizeof report; progress.step()) {
    outcomes.at(report.job) = {report.kind, report.count, report.reason.data()};
  }
  close(ends[0]);
  while (wait(nullptr) > 0) {
  }
  munmap(shared, sizeof(Counter));
  return outcomes;
}

}  // namespace kiln::cli
