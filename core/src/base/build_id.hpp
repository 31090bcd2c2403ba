#pragma once

#include <filesystem>
#include <string>

namespace kiln::core {

// What identifies a program or library without loading it: its ELF build id, or else the hash of its bytes.
std::string build_id(const std::filesystem::path& path);

}  // namespace kiln::core
