#include "progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

namespace kiln::cli {

using namespace std::chrono_literals;

Progress::Progress(std::string activity, std::size_t total)
    : activity_(std::move(activity)), total_(total), terminal_(isatty(STDERR_FILENO) != 0) {}

void Progress::step() {
  ++done_;
  const auto now = std::chrono::steady_clock::now();
  if (now - reported_ < (terminal_ ? 200ms : 2000ms)) return;
  reported_ = now;
  erase();
  fmt::print(stderr, "{}: {} of {}{}", activity_, done_, total_, terminal_ ? "" : "\n");
  on_screen_ = terminal_;
}

void Progress::erase() {
  if (std::exchange(on_screen_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace kiln::cli
