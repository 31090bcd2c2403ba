#pragma once

#include "loader/algorithm.hpp"

namespace kiln::core {

// A file on the search path: its algorithms, or why it has none.
struct Plugin {
  std::filesystem::path file;
  std::string error{};
  std::string version{};
  std::vector<std::shared_ptr<const Algorithm>> algorithms{};
};

// Loads one file and checks what it declares. Any failure is a KILN_ERROR_PLUGIN that names the file.
Plugin open_plugin(const std::filesystem::path& file);

[[noreturn]] void refuse_plugin(const std::filesystem::path& file, std::string_view reason);

}  // namespace kiln::core
