#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kiln::core {

// A file that a compiler reads from memory.
struct SourceFile {
  std::string name;
  std::string text;
};

// The absolute form of a path that a person typed. A leading `~` or `~user` stands for a home folder, as in a shell.
std::filesystem::path user_path(std::string_view typed);

std::string read_file(const std::filesystem::path& path);

// Creates the folders above it too.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace kiln::core
