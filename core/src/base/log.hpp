#pragma once

#include <fmt/format.h>

#include <cstdio>

namespace kiln::core {

// Writes to standard error, at the level that KILN_LOG chose.
struct Log {
  enum class Level { off, warn, info };

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) const {
    if (level >= Level::warn) write("warning: " + fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) const {
    if (level >= Level::info) write(fmt::format(format, std::forward<Args>(args)...));
  }

  static void write(const std::string& line) { std::fputs(("kiln: " + line + "\n").c_str(), stderr); }

  Level level = Level::warn;
};

}  // namespace kiln::core
