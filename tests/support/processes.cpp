#include "support/processes.hpp"

#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace test {

Child::Child(const std::function<int()>& body) : id_(fork()) {
  if (id_ < 0) throw std::runtime_error("cannot fork");
  if (id_ != 0) return;
  alarm(300);  // A hang fails its test, and leaves no process behind.
  try {
    _exit(body());
  } catch (const std::exception& error) {
    fmt::print(stderr, "in a child process: {}\n", error.what());
  }
  _exit(99);
}

int Child::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void Child::kill() {
  if (id_ == 0) return;
  ::kill(id_, SIGKILL);
  wait();
}

Signal::Signal() : descriptor_(eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC)) {}
Signal::~Signal() { close(descriptor_); }

void Signal::post(int times) const { eventfd_write(descriptor_, times); }

void Signal::wait() const {
  eventfd_t one = 0;
  eventfd_read(descriptor_, &one);
}

}  // namespace test
