// What a process prints.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <string>

namespace test {

void redirect(int descriptor, const std::filesystem::path& file);

// What `action` writes to the descriptor.
std::string written_to(int descriptor, const std::function<void()>& action);
inline std::string errors_of(const std::function<void()>& action) { return written_to(STDERR_FILENO, action); }

std::size_t occurrences(std::string_view text, std::string_view word);
inline bool mentions(std::string_view text, std::string_view word) { return occurrences(text, word) > 0; }

}  // namespace test
