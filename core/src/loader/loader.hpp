#pragma once

#include <map>
#include <shared_mutex>

#include "loader/algorithm.hpp"

namespace kiln::core {

// Finds plugins and loads each when it is first wanted. Safe for any number of threads.
class Loader {
 public:
  // Searches these folders and files, and then the folder kiln/plugins beside libkiln.
  explicit Loader(std::vector<std::filesystem::path> search_path);

  // The reference lives as long as the loader.
  const std::shared_ptr<const Algorithm>& find(std::string_view name);
  void load(const std::filesystem::path& file);

 private:
  void load_locked(const std::filesystem::path& file);
  std::vector<std::filesystem::path> candidates() const;

  std::vector<std::filesystem::path> search_path_;
  std::shared_mutex mutex_;
  std::map<std::string, std::shared_ptr<const Algorithm>, std::less<>> algorithms_;
};

}  // namespace kiln::core
