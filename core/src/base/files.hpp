#pragma once

#include <filesystem>
#include <span>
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

// What identifies a program or library without loading it: its ELF build id, or else the hash of its bytes.
std::string build_id(const std::filesystem::path& path);

}  // namespace kiln::core
