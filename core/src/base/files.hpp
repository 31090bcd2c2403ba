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

std::string read_file(const std::filesystem::path& path);

// Creates the folders above it too.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace kiln::core
