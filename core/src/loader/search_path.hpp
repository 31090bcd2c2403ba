#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kiln::core {

// The folders and files in which plugins are sought. The last is the folder kiln/plugins beside libkiln.
class SearchPath {
 public:
  explicit SearchPath(std::vector<std::filesystem::path> entries);

  void push_front(const std::filesystem::path& entry);

  // Each entry that is a file, and the *.so of each that is a folder in the order of their names.
  std::vector<std::filesystem::path> files() const;

  // The first of files() whose stem is `name`. It lists no folder.
  std::optional<std::filesystem::path> file_named(std::string_view name) const;

  std::string text() const;

 private:
  std::vector<std::filesystem::path> entries_;
};

// The one absolute name of a file, as far as it can be told.
std::filesystem::path real_path(const std::filesystem::path& path);

}  // namespace kiln::core
