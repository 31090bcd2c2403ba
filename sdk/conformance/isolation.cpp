#include "isolation.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "checks.hpp"

namespace kiln::conformance {
namespace {

using Clock = std::chrono::steady_clock;

// The child's answer is one of these, a kiln_status, and a message.
enum Ending : char { kReturned, kSkipped, kRefused, kThrew };

std::string answer_of(const std::function<void()>& body) {
  const auto answer = [](Ending ending, kiln_status status, const char* message) {
    return std::string{ending, static_cast<char>(status)} + message;
  };
  try {
    body();
    return answer(kReturned, KILN_OK, "");
  } catch (const Skip& reason) {
    return answer(kSkipped, KILN_OK, reason.what());
  } catch (const Error& error) {
    return answer(kRefused, error.status(), error.what());
  } catch (const std::exception& error) {
    return answer(kThrew, KILN_OK, error.what());
  } catch (...) {
    return answer(kThrew, KILN_OK, "an exception of unknown type");
  }
}

[[noreturn]] void be_child(const std::function<void()>& body, int pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A test framework's handlers would report a crash as their own, in the middle of the parent's output.
  for (const int fatal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(fatal, SIG_DFL);
  const std::string answer = answer_of(body);
  FILE* const stream = fdopen(pipe, "w");
  if (stream != nullptr) std::fwrite(answer.data(), 1, answer.size(), stream);
  std::fflush(nullptr);
  _exit(0);
}

// All that is written until the pipe closes, or nothing if the deadline comes first.
std::optional<std::string> read_until(int pipe, Clock::time_point deadline) {
  std::string text;
  while (Clock::now() < deadline) {
    constexpr int kGlanceMilliseconds = 100;
    pollfd waiting{pipe, POLLIN, 0};
    if (poll(&waiting, 1, kGlanceMilliseconds) <= 0) continue;
    std::array<char, 4096> buffer{};
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count > 0) text.append(buffer.data(), count);
  }
  return std::nullopt;
}

}  // namespace

void isolated(std::chrono::seconds limit, const std::function<void()>& body) {
  std::fflush(nullptr);  // The child must not print what is still in the parent's buffers.
  std::array<int, 2> ends{-1, -1};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) be_child(body, ends[1]);
  const int cause = errno;
  close(ends[1]);
  const std::optional<std::string> answer = child > 0 ? read_until(ends[0], Clock::now() + limit) : std::nullopt;
  close(ends[0]);
  if (child < 0) throw std::system_error(cause, std::generic_category(), "cannot start a process for the check");
  if (!answer) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }

  if (!answer) throw Died("it did not finish within " + std::to_string(limit.count()) + " s");
  if (WIFSIGNALED(status)) {
    throw Died("it crashed with signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) + ")");
  }
  if (answer->size() < 2) throw Died("it ended the process, with status " + std::to_string(WEXITSTATUS(status)));
  const std::string message = answer->substr(2);
  switch (answer->front()) {
    case kReturned: return;
    case kSkipped: throw Skip(message);
    case kRefused: throw Error(static_cast<kiln_status>((*answer)[1]), message);
    default: throw std::runtime_error(message);
  }
}

}  // namespace kiln::conformance
