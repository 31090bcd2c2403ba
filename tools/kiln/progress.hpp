#pragma once

#include <chrono>
#include <string>

namespace kiln::cli {

// Reports on standard error, once the work has turned out to be long: in place on a terminal, and else line by line.
class Progress {
 public:
  Progress(std::string activity, std::size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void step();

  // Clears the terminal's line, so that something else can be printed.
  void erase();

 private:
  std::string activity_;
  std::size_t total_;
  std::size_t done_ = 0;
  bool terminal_;
  bool on_screen_ = false;
  std::chrono::steady_clock::time_point reported_ = std::chrono::steady_clock::now();
};

}  // namespace kiln::cli
